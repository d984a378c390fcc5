import java.util.concurrent.locks.ReentrantLock;

/** Computes, allocates, contends and sleeps, each on a thread of its own, for a predictable profile. */
public class Workload {
  static final Object MONITOR = new Object();
  static final ReentrantLock LOCK = new ReentrantLock();
  static volatile long sum;
  static volatile byte[] garbage;

  static void spin() {
    long x = sum;
    for (long i = 0; i < 1_000_000; i++) x = x * 31 + i;
    sum = x;
  }

  static void allocate() {
    for (int i = 0; i < 20; i++) garbage = new byte[64 * 1024];
    sleep(10);
  }

  static void contend() {
    synchronized (MONITOR) {
      sleep(40);
    }
    sleep(1);
  }

  static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static void takeBoth(Object first, Object second) {
    synchronized (first) {
      sleep(300);
      synchronized (second) {
        sleep(1);
      }
    }
  }

  static void repeat(String name, Runnable work) {
    Thread thread = new Thread(() -> {
      while (true) work.run();
    }, name);
    thread.setDaemon(true);
    thread.start();
  }

  public static void main(String[] args) {
    if (args.length > 0) {
      repeat("First", () -> takeBoth(MONITOR, LOCK));
      repeat("Second", () -> takeBoth(LOCK, MONITOR));
      LOCK.lock();
      repeat("Parked", LOCK::lock);
      sleep(60_000);
    }
    repeat("Spin \u8ba2\u5355 (1/1)#0", Workload::spin);
    repeat("Allocate", Workload::allocate);
    repeat("Contend-1", Workload::contend);
    repeat("Contend-2", Workload::contend);
    sleep(1500);
    System.gc();
    sleep(500);
  }
}
