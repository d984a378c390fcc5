#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

#include "parsers/output/symbol_writer.h"

namespace tmprof {

class Crew;

// What one reading thread has to itself.
struct Worker {
  Crew& crew;
  SymbolWriter symbols;
  std::map<std::type_index, std::shared_ptr<void>> caches;

  // What a format remembers from one file to the next.
  template <class Cache>
  Cache& cache() {
    std::shared_ptr<void>& kept = caches[typeid(Cache)];
    if (!kept) kept = std::make_shared<Cache>();
    return *static_cast<Cache*>(kept.get());
  }
};

// The reading threads. Each takes whole files while there are any, and is then free to help with the others'.
class Crew {
 public:
  using Task = std::function<void(Worker&)>;

  Crew(unsigned threads, Symbols& symbols);

  // Calls `read_file` for each index below `files`, and returns when those calls and all tasks have ended.
  // Neither they nor the tasks may throw. A second thread, if there is one, first calls `meanwhile`.
  void run(std::size_t files, const std::function<void(std::size_t, Worker&)>& read_file,
           const std::function<void()>& meanwhile);

  unsigned size() const { return threads_; }
  bool has_idle_worker();
  // Returns false if too many tasks wait already: the caller then does the work itself.
  bool offer(Task task);

 private:
  void work(const std::function<void(std::size_t, Worker&)>& read_file);

  unsigned threads_;
  Symbols& symbols_;
  SymbolLocks symbol_locks_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  std::size_t files_ = 0, next_file_ = 0, busy_ = 0, idle_ = 0;
};

}  // namespace tmprof
