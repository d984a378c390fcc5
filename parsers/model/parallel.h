// The one place where threads are started to share work.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace tmprof {

// Throws std::system_error if no thread can be had.
std::jthread start_on_another_core(std::function<void()> work);

// No more than are of use for computing, or than `ulimit -v` has room for.
unsigned affordable_threads(unsigned wanted);

// Calls work(index) for each index below `count`, on up to `threads` threads of which the caller's is one,
// and hands the results to take(result) in the order of their indices. on_done(number) follows each piece of
// work. `take` and `on_done` run one at a time. The first exception stops the rest and is thrown on.
template <class Work, class Take, class OnDone>
void run_in_order(std::size_t count, unsigned threads, const Work& work, const Take& take,
                  const OnDone& on_done) {
  // Results that may wait for one slow piece of work; beyond that, threads wait instead.
  constexpr std::size_t kMostWaiting = 4096;
  std::mutex mutex;
  std::condition_variable progressed;
  std::map<std::size_t, decltype(work(0))> waiting;
  std::size_t started = 0, taken = 0;
  std::exception_ptr failure;

  const auto worker = [&] {
    std::unique_lock lock(mutex);
    try {
      while (true) {
        progressed.wait(lock, [&] { return failure || waiting.size() < kMostWaiting; });
        if (failure || started == count) return;
        const std::size_t index = started++;
        lock.unlock();
        auto result = work(index);
        lock.lock();
        if (failure) return;
        waiting.emplace(index, std::move(result));
        for (; waiting.contains(taken); ++taken) take(waiting.extract(taken).mapped());
        on_done(taken + waiting.size());
        progressed.notify_all();
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      if (!failure) failure = std::current_exception();
      progressed.notify_all();
    }
  };
  {
    std::vector<std::jthread> others;
    try {
      while (others.size() + 1 < std::min<std::size_t>(threads, count))
        others.push_back(start_on_another_core(worker));
    } catch (const std::system_error&) {
      // The threads that did start share the work.
    }
    worker();
  }
  if (failure) std::rethrow_exception(failure);
}

// The same for work that has no result.
template <class Work>
void for_each_index(std::size_t count, unsigned threads, const Work& work) {
  const auto ignore = [](std::size_t) {};
  const auto give_index = [&](std::size_t index) {
    work(index);
    return index;
  };
  run_in_order(count, threads, give_index, ignore, ignore);
}

// The same for work of a microsecond or so, which is worth another thread only by the thousand.
template <class Work>
void for_each_index_in_slices(std::size_t count, unsigned threads, const Work& work) {
  constexpr std::size_t kSlice = 4096;
  for_each_index((count + kSlice - 1) / kSlice, affordable_threads(threads), [&](std::size_t slice) {
    for (std::size_t i = slice * kSlice; i < std::min(count, (slice + 1) * kSlice); ++i) work(i);
  });
}

// Runs pieces of work that do not depend on each other. They begin in order, so the longest should be first.
void side_by_side(unsigned threads, const std::vector<std::function<void()>>& pieces);

}  // namespace tmprof
