import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Behind the fixtures: `threads` hangs in every way that a dump can show, and `heap` keeps GC busy. */
public final class Troubled {
  private static final CountDownLatch BOTH_INITIALISING = new CountDownLatch(2);

  private Troubled() {}

  private interface Work {
    void run() throws InterruptedException;
  }

  private static final class Left {
    static {
      meet(BOTH_INITIALISING);
      Right.touch();
    }

    static void touch() {}
  }

  private static final class Right {
    static {
      meet(BOTH_INITIALISING);
      Left.touch();
    }

    static void touch() {}
  }

  private static void meet(CountDownLatch latch) {
    latch.countDown();
    try {
      latch.await();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void start(String name, Work work) {
    Runnable body =
        () -> {
          try {
            work.run();
          } catch (InterruptedException e) {
            throw new IllegalStateException(e);
          }
        };
    new Thread(body, name).start();
  }

  private static void crossMonitors(Object first, Object second, CountDownLatch both) {
    synchronized (first) {
      meet(both);
      synchronized (second) {
        both.countDown();
      }
    }
  }

  private static void crossLocks(Lock first, Lock second, CountDownLatch both) {
    first.lock();
    meet(both);
    second.lock();
  }

  private static void hang(boolean classInit) throws InterruptedException {
    Object a = new Object();
    Object b = new Object();
    CountDownLatch monitors = new CountDownLatch(2);
    start("Map \"a\"; [x] (1/2)#0", () -> crossMonitors(a, b, monitors));
    start("Sink (1/2)#0", () -> crossMonitors(b, a, monitors));

    Lock c = new ReentrantLock();
    Lock d = new ReentrantLock();
    CountDownLatch locks = new CountDownLatch(2);
    start("lock-1", () -> crossLocks(c, d, locks));
    start("lock-2", () -> crossLocks(d, c, locks));

    Object queue = new Object();
    start(
        "waiter",
        () -> {
          synchronized (queue) {
            queue.wait();
          }
        });
    if (classInit) {
      start("init-left", () -> Left.touch());
      start("init-right", () -> Right.touch());
    }
    Thread.sleep(500);
    synchronized (queue) {
      start("victim", () -> crossMonitors(queue, queue, new CountDownLatch(1)));
      Thread.sleep(500);
      for (ThreadInfo thread : ManagementFactory.getThreadMXBean().dumpAllThreads(true, true)) {
        System.err.print(thread);
      }
      System.out.println("ready");
      Thread.sleep(120_000);
    }
  }

  private static void churn(int rounds) {
    byte[][] kept = new byte[300][];
    for (int i = 0; i < rounds; i++) {
      kept[i % kept.length] = new byte[32 * 1024];
      if (i == rounds / 2) {
        System.gc();
      }
    }
  }

  public static void main(String[] args) throws InterruptedException {
    if (args[0].equals("heap")) {
      churn(Integer.parseInt(args[1]));
    } else {
      hang(args[0].equals("class-init"));
    }
  }
}
