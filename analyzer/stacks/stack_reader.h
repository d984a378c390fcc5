#pragma once

#include <array>
#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/stacks/frame_classes.h"
#include "parsers/model/stacks.h"

namespace tmprof {

enum class Activity : std::uint8_t {
  Unreadable,  // no Java frame, and no sign that the thread ran Java code
  GcPause,
  Waiting,         // in the mailbox: idle or back-pressured
  SourceWait,      // a source or its fetcher that sleeps or polls for data
  CheckpointLock,  // a legacy source or its task thread, waiting for the other
  BlockedOnOutput,
  Working,     // busy as Flink counts it, which includes sleeping and I/O
  WorkingCut,  // on the CPU, but the profiler lost the callers that would say what for
};

// What one stack shows, read as a subtask's.
struct Reading {
  StackId stack = StackId::Empty;
  Activity activity = Activity::Unreadable;
  Landmarks landmarks;  // of all its frames

  // The rest is set for Working and SourceWait; for WorkingCut, only `call`.
  Cause cause = Cause::Capacity;
  Cause inner_cause = Cause::Capacity;  // what the code does, where a phase outranks it
  bool blocked = false;                 // off the CPU
  bool in_io = false;                   // and waiting for the kernel, not for a thread
  bool backtracking = false;
  bool unknown_connector = false;  // `user_frame` is a connector's that no rule knows
  Phase phase = Phase::Record;
  const Rule* call = nullptr;         // the rule that names `inner_cause`, if one does
  const Rule* client = nullptr;       // where `call` is a wait in a library: the client or connector above it
  const Rule* connector = nullptr;    // the outermost one, which may be `call` itself
  const Rule* variant = nullptr;      // the innermost rule of `cause` that names a playbook entry
  std::optional<FrameId> user_frame;  // the owner: the innermost user frame of the innermost operator
  std::optional<FrameId> entry_frame;  // the outermost one, where Flink calls the user's code
  StackId guilty_from = StackId::Empty;

  // The system that it waits for, or the library that it computes in. Empty if no rule names one.
  std::string_view system() const;
  bool working() const { return activity == Activity::Working; }
};

// What a dump knows about a thread beyond its stack.
enum class Stopped : std::uint8_t { Unknown, AtMonitor, No };

Stopped stopped_state(const ThreadSnapshot& thread);

// Reads each distinct stack once, for any number of threads. Readings live as long as the reader.
class StackReader {
 public:
  explicit StackReader(const FrameClasses& classes);

  const Reading& read(StackId stack, Stopped stopped = Stopped::Unknown);

 private:
  struct Shard {
    std::mutex mutex;
    std::deque<Reading> readings;
  };

  const FrameClasses& classes_;
  // By Stopped, then by StackId. From calloc, so that only the pages which are used cost memory.
  std::unique_ptr<const Reading*[], decltype(&std::free)> known_;
  std::array<Shard, 64> shards_;  // by StackId, so that threads seldom wait for each other
};

// Whether a thread has nothing to do, from one frame to the next: much quicker than a Reading.
// The result is indexed by StackId.
std::vector<bool> find_idle_stacks(const FrameClasses& classes);

}  // namespace tmprof
