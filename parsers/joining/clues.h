// Everything that hints at which JVM a source came from.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "parsers/model/evidence.h"
#include "parsers/text/path_label.h"

namespace tmprof::grouping {

// One attempt of one subtask, which runs in exactly one JVM.
struct Attempt {
  std::string_view task;  // in the evidence
  int subtask = 0, attempt = 0;

  bool operator==(const Attempt&) const = default;
  bool operator<(const Attempt& other) const {
    return std::tie(task, subtask, attempt) < std::tie(other.task, other.subtask, other.attempt);
  }
};

struct Place {
  // The keys of the path's folders, down to the innermost that names a process. Folders by kind or time add
  // nothing, so dumps/tm1.txt and gc/tm1.log lie in the same scope.
  std::string scope;
  std::string outer_text;  // the labelled folders above `folder`, to tell equal names apart
  Label folder;            // the innermost folder of the scope
  Label file;
  std::string host;     // the key of the innermost address or host
  std::string rotated;  // the path, less what tells rotated files apart
};

// What tells one process from another, whatever its files are called.
struct Fingerprint {
  JvmRole role = JvmRole::Unknown;
  std::uint64_t vm_thread = 0;  // the OS id of "VM Thread", which lives as long as the JVM; 0 if unknown
  // When the JVM started, in a zone that may be unknown.
  std::optional<std::int64_t> start_ms;
  bool start_from_dump = false;  // a GC log may be stale; a dump is of the JVM that ran then
  int latest_attempt = -1;       // of the task threads seen; -1 if none
  const GcRun* gc = nullptr;     // the latest run in a GC log
};

struct Clues {
  SourceId source{};
  Place place;
  Fingerprint print;
  std::string stated_id;   // the resource id that its content or its REST path states
  std::string named_id;    // a resource id, known from elsewhere, that its path holds
  unsigned kinds = 0;      // a bit for each kind of source, and in a profile for each kind of sample
  bool logged_id = false;  // `stated_id` comes from a log
  bool bundled = false;    // its file holds several JVMs, so its path says nothing
  std::vector<std::pair<Attempt, std::uint64_t>>
      attempts;  // in order, each once, with its thread's OS id or 0
};

// Where REST replies and the JobManager's log say that a subtask ran.
struct Placement {
  std::string taskmanager;  // empty if they disagree, as when two jobs use the same task names
  bool logged = false;
};

struct Survey {
  std::vector<Clues> clues;  // one for each source that comes from a JVM, in the sources' order
  std::map<Attempt, Placement> placements;
};

Survey survey(const Evidence& evidence);

}  // namespace tmprof::grouping
