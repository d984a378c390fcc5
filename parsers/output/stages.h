// Reading one file on every core.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "parsers/output/file_output.h"

namespace tmprof {

// Each piece of a file passes three stages. The first and last take pieces one at a time and in order, so the
// result is the same however many threads there are. A few pieces exist for each thread, and are used again.
template <class Piece>
struct Stages {
  // Fills the piece from the file. Returns false if it is the last, which may be empty.
  std::function<bool(Piece&)> read;
  // Runs on many pieces at once, so it may not touch the FileOutput.
  std::function<void(Piece&, Worker&)> prepare;
  std::function<void(Piece&)> finish;
};

// Each worker that joins reads a piece and prepares it, and finishes whatever is next in order.
template <class Piece>
class StageRunner : public std::enable_shared_from_this<StageRunner<Piece>> {
 public:
  StageRunner(const Stages<Piece>& stages, FileOutput& out) : stages_(stages), out_(out) {}

  // Returns once the file is done. A helper that comes later touches nothing but this object.
  void work(Worker& worker) {
    const std::size_t window = 4 * std::size_t{worker.crew.size()};
    std::unique_lock lock(mutex_);
    for (int idle_turns = 0; !ended_ || reading_ || !slots_.empty();) {
      if (!finishing_ && !slots_.empty() && slots_.front().prepared) {
        finish_first(lock, worker);
        idle_turns = 0;
      } else if (!reading_ && !ended_ && slots_.size() < window) {
        read_and_prepare(lock, worker);
        idle_turns = 0;
      } else if (++idle_turns < kTurnsBeforeSleep) {
        lock.unlock();
        std::this_thread::yield();
        lock.lock();
      } else {
        changed_.wait(lock);
      }
    }
  }

  // What stopped it early, if anything.
  std::exception_ptr error() const { return error_; }

 private:
  // Another worker's read mostly ends sooner than a sleeping thread could be woken.
  static constexpr int kTurnsBeforeSleep = 200;

  struct Slot {
    Piece piece;
    bool prepared = false;
    std::exception_ptr error;
  };

  template <class Step>
  static void without_lock(std::unique_lock<std::mutex>& lock, Slot& slot, Step step) {
    lock.unlock();
    try {
      if (!slot.error) step();
    } catch (...) {
      slot.error = std::current_exception();
    }
    lock.lock();
  }

  void read_and_prepare(std::unique_lock<std::mutex>& lock, Worker& worker) {
    if (spare_.empty()) spare_.emplace_back();
    slots_.splice(slots_.end(), spare_, spare_.begin());
    Slot& slot = slots_.back();
    slot.prepared = false;

    bool more = false;
    reading_ = true;
    without_lock(lock, slot, [&] {
      more = stages_.read(slot.piece);
      if (more && worker.crew.has_idle_worker()) {
        worker.crew.offer([self = this->shared_from_this()](Worker& helper) { self->work(helper); });
      }
    });
    reading_ = false;
    ended_ = ended_ || !more;
    changed_.notify_one();

    without_lock(lock, slot, [&] { stages_.prepare(slot.piece, worker); });
    slot.prepared = true;
  }

  void finish_first(std::unique_lock<std::mutex>& lock, Worker& worker) {
    Slot& slot = slots_.front();
    if (!error_) {
      finishing_ = true;
      without_lock(lock, slot, [&] {
        out_.use(worker);
        stages_.finish(slot.piece);
      });
      finishing_ = false;
      error_ = slot.error;
      ended_ = ended_ || error_;
    }
    spare_.splice(spare_.begin(), slots_, slots_.begin());
    changed_.notify_all();
  }

  const Stages<Piece>& stages_;
  FileOutput& out_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Slot> slots_, spare_;  // `slots_` is in the file's order
  bool reading_ = false, finishing_ = false, ended_ = false;
  std::exception_ptr error_;
};

// Runs the stages with the help of whichever workers are idle. An exception ends them after the pieces before
// its own are finished, and is thrown on.
template <class Piece>
void run_stages(const Stages<Piece>& stages, FileOutput& out) {
  Worker& worker = out.worker();
  const auto runner = std::make_shared<StageRunner<Piece>>(stages, out);
  runner->work(worker);
  out.use(worker);
  if (runner->error()) std::rethrow_exception(runner->error());
}

}  // namespace tmprof
