#include "parsers/model/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <future>
#include <utility>

namespace tmprof {

// In a virtual machine, Linux often queues a new thread behind its parent and moves it only at a later tick:
// 4 ms or more, of a report's 40. So it is barred from the parent's core until it runs. If that fails, it
// only starts later.
std::jthread start_on_another_core(std::function<void()> work) {
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::jthread(std::move(work));
  std::promise<void> placed;
  std::jthread thread([allowed, is_placed = placed.get_future(), work = std::move(work)] {
    is_placed.wait();
    sched_setaffinity(0, sizeof allowed, &allowed);
    work();
  });
  CPU_CLR(here, &allowed);
  pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
  placed.set_value();
  return thread;
}

}  // namespace tmprof
