#include "analyzer/stacks/thread_role.h"

#include <array>
#include <utility>

namespace tmprof {
namespace {

using Prefix = std::pair<std::string_view, ThreadKind>;

// Flink names these threads `<prefix><subtask>`.
constexpr auto kSubtaskPrefixes = std::to_array<Prefix>({
    {"Legacy Source Thread - ", ThreadKind::LegacySource},
    {"Source Data Fetcher for ", ThreadKind::Fetcher},
    {"Kafka Fetcher for ", ThreadKind::Fetcher},
    {"Canceler for ", ThreadKind::Canceler},
    {"Canceler/Interrupts for ", ThreadKind::Canceler},
    {"Cancellation Watchdog for ", ThreadKind::Canceler},
    {"OutputFlusher for ", ThreadKind::Flusher},
    {"Time Trigger for ", ThreadKind::TaskHelper},
    {"System Time Trigger for ", ThreadKind::TaskHelper},
    {"Channel state writer ", ThreadKind::TaskHelper},
    {"AsyncIO-Emitter-Thread (", ThreadKind::TaskHelper},
    {"Kafka Partition Discovery for ", ThreadKind::TaskHelper},
});

constexpr auto kJvmPrefixes = std::to_array<Prefix>({
    {"GC Thread#", ThreadKind::GcWorker},
    {"ParGC Thread#", ThreadKind::GcWorker},
    {"ZWorker", ThreadKind::ConcurrentGc},
    {"XWorker", ThreadKind::ConcurrentGc},
    {"Shenandoah GC", ThreadKind::ConcurrentGc},
    {"VM Thread", ThreadKind::VmThread},
});

}  // namespace

ThreadRole thread_role(std::string_view name) {
  if (name.empty()) return {ThreadKind::Unnamed};
  for (const auto& [prefix, kind] : kSubtaskPrefixes) {
    if (!name.starts_with(prefix)) continue;
    name.remove_prefix(prefix.size());
    // Canceler for Score (1/2)#0 (12f27f46cc5d408e_6d2677a0_0_0).
    if (kind == ThreadKind::Canceler) name = name.substr(0, name.rfind(" ("));
    const auto subtask = parse_subtask_name(name);
    if (!subtask && kind == ThreadKind::LegacySource) return {};
    return {kind, subtask.value_or(SubtaskName{})};
  }
  if (const auto subtask = parse_subtask_name(name)) return {ThreadKind::Task, *subtask};
  for (const auto& [prefix, kind] : kJvmPrefixes) {
    if (name.starts_with(prefix)) return {kind};
  }
  return {};
}

std::vector<ThreadRole> thread_roles(const Symbols& symbols) {
  std::vector<ThreadRole> roles(symbols.thread_count());
  for (std::size_t i = 0; i < roles.size(); ++i) {
    roles[i] = thread_role(symbols.name(symbols.thread(static_cast<ThreadId>(i)).name));
  }
  return roles;
}

}  // namespace tmprof
