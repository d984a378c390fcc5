#include "parsers/model/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <future>
#include <utility>

#include "parsers/model/limits.h"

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

// Each thread reserves a stack and an arena of the allocator, which count against `ulimit -v`.
unsigned affordable_threads(unsigned wanted) {
  constexpr rlim_t kAddressSpacePerThread = 512 * limits::kMiB, kMostUseful = 32;
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  return std::max<rlim_t>(
      1, std::min({rlim_t{wanted}, kMostUseful, address_space.rlim_cur / kAddressSpacePerThread}));
}

void side_by_side(unsigned threads, const std::vector<std::function<void()>>& pieces) {
  for_each_index(pieces.size(), threads, [&](std::size_t i) { pieces[i](); });
}

}  // namespace tmprof
