#include "reports/flame/sample_sets.h"

#include <array>

namespace tmprof {
namespace {

// The first four are in the order of SampleKind.
constexpr auto kSets = std::to_array<SetNames>({
    {"cpu", "CPU profile", "samples"},
    {"wall", "wall-clock profile", "samples"},
    {"alloc", "allocation profile", "samples"},
    {"lock", "lock profile", "samples"},
    {"dumps", "thread dumps", "samples"},
    {"flink", "Flink's flame graph", "samples"},
});

}  // namespace

SetNames names_of(const SampleSet& set) {
  if (set.origin == SampleSet::Origin::ThreadDumps) return kSets[4];
  if (set.origin == SampleSet::Origin::FlinkFlameGraph) return kSets[5];
  return kSets[index_of(set.kind)];
}

std::vector<std::string> all_set_ids() {
  std::vector<std::string> ids;
  ids.reserve(kSets.size());
  for (const SetNames& set : kSets) ids.emplace_back(set.id);
  return ids;
}

std::string group_label(const ViewThread& thread, Grouping grouping) {
  if (grouping == Grouping::None) return "";
  if (grouping == Grouping::Thread || thread.name.empty())
    return thread.name.empty() ? thread.task : thread.name;
  if (!thread.task.empty()) return thread.task;
  std::string pool;
  bool in_word = false;  // the 1 in "G1 Refine" is no thread's number
  for (const char c : thread.name) {
    const bool digit = c >= '0' && c <= '9';
    if (!digit || in_word) {
      pool += c;
    } else if (!pool.ends_with('#')) {
      pool += '#';
    }
    if (!digit) in_word = c >= 'A' && c <= 'Z';
  }
  return pool;
}

}  // namespace tmprof
