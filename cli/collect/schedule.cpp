#include "cli/collect/schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <random>

#include "cli/collect/interrupt.h"

namespace tmprof::collect {
namespace {

constexpr Millis kPollInterval{250};
constexpr int kFailuresInARow = 3;
// After a dump the JVM is left alone for this many times as long as the dump took.
constexpr int kRestFactor = 2;
// An exact beat would hit a window or checkpoint of the same period always or never.
constexpr double kJitter = 0.1;

struct Series {
  Clock::time_point due;
  bool under_way = false;
  int taken = 0, failed = 0, failed_in_a_row = 0, delayed = 0;
  std::string last_failure;
};

class DumpScheduler {
 public:
  DumpScheduler(std::size_t jvms, const Options& options)
      : interval_(options.interval),
        end_(Clock::now() + options.duration),
        last_call_(end_ + options.timeout),
        series_(jvms, Series{.due = Clock::now()}) {}

  void work(const TakeDump& take) {
    while (const auto jvm = claim()) {
      if (!rest_for(series_[*jvm].due - Clock::now())) return;
      const auto start = Clock::now();
      release(*jvm, start, take(*jvm));
    }
  }

  const Series& series(std::size_t jvm) const { return series_[jvm]; }

 private:
  // The JVM that is due first, of those that no other worker has.
  std::optional<std::size_t> claim() {
    const std::scoped_lock lock(mutex_);
    const auto now = Clock::now();
    std::optional<std::size_t> first;
    for (std::size_t i = 0; i < series_.size(); ++i) {
      const Series& series = series_[i];
      if (series.under_way || series.failed_in_a_row >= kFailuresInARow || series.due > end_) continue;
      if (now > (series.taken + series.failed == 0 ? last_call_ : end_)) continue;
      if (!first || series.due < series_[*first].due) first = i;
    }
    if (first) series_[*first].under_way = true;
    return first;
  }

  void release(std::size_t jvm, Clock::time_point start, const std::optional<std::string>& failure) {
    const std::scoped_lock lock(mutex_);
    Series& series = series_[jvm];
    const auto now = Clock::now();
    const double beat = std::uniform_real_distribution(1 - kJitter, 1 + kJitter)(random_);
    const auto rested = now + kRestFactor * (now - start);
    series.due = std::max(rested, start + std::chrono::duration_cast<Clock::duration>(interval_ * beat));
    series.under_way = false;
    if (failure) {
      ++series.failed;
      ++series.failed_in_a_row;
      series.last_failure = *failure;
    } else {
      ++series.taken;
      series.failed_in_a_row = 0;
      if (rested > start + 2 * interval_) ++series.delayed;
    }
  }

  const Millis interval_;
  const Clock::time_point end_;
  const Clock::time_point last_call_;  // for a JVM that has had no turn at all
  std::mutex mutex_;
  std::vector<Series> series_;
  std::minstd_rand random_;
};

void note_losses(const std::string& jvm, const Series& series, Recording& recording) {
  if (series.failed > 0) {
    recording.miss(series.taken > 0 ? "Some thread dumps" : "Thread dumps", jvm, series.last_failure);
  } else if (series.taken == 0 && !interrupted()) {
    recording.miss("Thread dumps", jvm, "its turn did not come; raise --duration or --concurrency");
  } else if (series.delayed > series.taken / 2) {
    recording.miss("Some thread dumps", jvm, "they were slow, so fewer were taken");
  }
}

}  // namespace

void for_each_index(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min<std::size_t>(count, threads)) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    }));
  }
  for (auto& worker : workers) worker.get();
}

bool poll_until(Millis patience, const std::function<bool()>& done) {
  const auto end = Clock::now() + patience;
  while (!done()) {
    if (Clock::now() >= end || !rest_for(kPollInterval)) return false;
  }
  return true;
}

void take_dump_series(const std::vector<std::string>& jvms, const Options& options, Recording& recording,
                      const TakeDump& take) {
  DumpScheduler scheduler(jvms.size(), options);
  for_each_index(jvms.size(), options.concurrency, [&](std::size_t) { scheduler.work(take); });
  for (std::size_t i = 0; i < jvms.size(); ++i) note_losses(jvms[i], scheduler.series(i), recording);
}

}  // namespace tmprof::collect
