#include "parsers/output/crew.h"

#include "parsers/model/parallel.h"

namespace tmprof {

Crew::Crew(unsigned threads, Symbols& symbols) : threads_(affordable_threads(threads)), symbols_(symbols) {}

void Crew::run(std::size_t files, const std::function<void(std::size_t, Worker&)>& read_file,
               const std::function<void()>& meanwhile) {
  files_ = files;
  for_each_index(threads_, threads_, [&](std::size_t thread) {
    if (thread == 1 && meanwhile) meanwhile();
    work(read_file);
  });
}

bool Crew::has_idle_worker() {
  const std::lock_guard lock(mutex_);
  return idle_ > tasks_.size();
}

bool Crew::offer(Task task) {
  const std::lock_guard lock(mutex_);
  if (tasks_.size() >= 2 * std::size_t{threads_ - 1}) return false;
  tasks_.push_back(std::move(task));
  changed_.notify_one();
  return true;
}

void Crew::work(const std::function<void(std::size_t, Worker&)>& read_file) {
  Worker worker{*this, SymbolWriter(symbols_, symbol_locks_)};
  std::unique_lock lock(mutex_);
  while (true) {
    Task task;
    if (!tasks_.empty()) {
      task = std::move(tasks_.front());
      tasks_.pop_front();
    } else if (next_file_ < files_) {
      task = [&read_file, file = next_file_++](Worker& self) { read_file(file, self); };
    } else if (busy_ > 0) {
      ++idle_;
      changed_.wait(lock);
      --idle_;
      continue;
    } else {
      changed_.notify_all();
      return;
    }
    ++busy_;
    lock.unlock();
    task(worker);
    task = nullptr;
    lock.lock();
    --busy_;
  }
}

}  // namespace tmprof
