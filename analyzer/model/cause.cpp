#include "analyzer/model/cause.h"

#include <algorithm>
#include <array>

#include "parsers/model/symbols.h"

namespace tmprof {
namespace {

struct CauseNames {
  std::string_view id, label;
};

// In the order of the enums.
constexpr std::array<std::string_view, 3> kStatuses{"bottleneck", "healthy", "inconclusive"};
constexpr std::array<std::string_view, 3> kConfidences{"low", "medium", "high"};
constexpr auto kCauseNames = std::to_array<CauseNames>({
    {"user_cpu", "user code"},
    {"regex", "regular expressions"},
    {"sync_http", "synchronous HTTP"},
    {"external_io", "external I/O"},
    {"user_wait", "waiting in user code"},
    {"lock_contention", "lock contention"},
    {"deadlock", "deadlock"},
    {"gc", "garbage collection"},
    {"state_backend", "state access"},
    {"serialization", "serialization"},
    {"python", "waiting for Python"},
    {"compression", "compression"},
    {"crypto", "cryptography"},
    {"logging", "logging"},
    {"window", "windows"},
    {"cep", "pattern matching (CEP)"},
    {"async_capacity", "a full Async I/O queue"},
    {"checkpoint_sync", "checkpoint, synchronous phase"},
    {"checkpoint_async", "checkpoint upload"},
    {"checkpoint_alignment", "checkpoint alignment"},
    {"taskmanager_lost", "a lost TaskManager"},
    {"slow_open", "starting up"},
    {"task_failure", "a crash loop"},
    {"capacity", "ordinary work"},
});
static_assert(kCauseNames.size() == index_of(Cause::Capacity) + 1);

template <class Enum, std::size_t Count>
std::optional<Enum> parse_enum(std::string_view name) {
  for (std::size_t i = 0; i < Count; ++i) {
    if (to_string(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace

std::string_view to_string(Status status) { return kStatuses[index_of(status)]; }
std::string_view to_string(Confidence confidence) { return kConfidences[index_of(confidence)]; }
std::string_view to_string(Cause cause) { return kCauseNames[index_of(cause)].id; }
std::string_view label(Cause cause) { return kCauseNames[index_of(cause)].label; }

std::optional<Status> parse_status(std::string_view name) {
  return parse_enum<Status, kStatuses.size()>(name);
}
std::optional<Confidence> parse_confidence(std::string_view name) {
  return parse_enum<Confidence, kConfidences.size()>(name);
}
std::optional<Cause> parse_cause(std::string_view name) {
  return parse_enum<Cause, kCauseNames.size()>(name);
}

std::span<const Cause> all_causes() {
  static constexpr auto kAll = [] {
    std::array<Cause, kCauseNames.size()> causes{};
    for (std::size_t i = 0; i < causes.size(); ++i) causes[i] = static_cast<Cause>(i);
    return causes;
  }();
  return kAll;
}

}  // namespace tmprof
