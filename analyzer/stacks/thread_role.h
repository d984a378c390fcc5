#pragma once

#include <vector>

#include "parsers/model/symbols.h"
#include "parsers/model/task_name.h"

namespace tmprof {

enum class ThreadKind : std::uint8_t {
  Other,
  Unnamed,  // a profile without thread frames
  Task,
  LegacySource,  // runs the chain in place of its task thread
  Fetcher,
  Canceler,
  Flusher,  // only a task that sends records to another has one
  TaskHelper,
  GcWorker,  // works only while the world is stopped
  ConcurrentGc,
  VmThread,
};

struct ThreadRole {
  ThreadKind kind = ThreadKind::Other;
  SubtaskName subtask;  // whom it works for; `task` is empty if nobody

  bool runs_subtask() const { return kind == ThreadKind::Task || kind == ThreadKind::LegacySource; }
};

// The result points into `name`.
ThreadRole thread_role(std::string_view name);

// Indexed by ThreadId.
std::vector<ThreadRole> thread_roles(const Symbols& symbols);

}  // namespace tmprof
