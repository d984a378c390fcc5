#include "cli/collect/rest/metrics.h"

#include <fmt/core.h>

#include <array>
#include <span>
#include <thread>

#include "cli/collect/interrupt.h"
#include "cli/collect/schedule.h"

namespace tmprof::collect {
namespace {

// Flink leaves out the names that its version lacks.
constexpr std::array kMetrics{
    "busyTimeMsPerSecond",
    "idleTimeMsPerSecond",
    "backPressuredTimeMsPerSecond",
    "numRecordsInPerSecond",
    "numRecordsOutPerSecond",
    "Shuffle.Netty.Input.Buffers.inPoolUsage",
    "Shuffle.Netty.Input.Buffers.inputFloatingBuffersUsage",
    "Shuffle.Netty.Input.Buffers.inputExclusiveBuffersUsage",
    "Shuffle.Netty.Output.Buffers.outPoolUsage",
    "currentInputWatermark",
    "currentInput1Watermark",
    "currentInput2Watermark",
};
// One of these moves between any two refreshes.
constexpr std::array kCounters{
    "accumulateBusyTimeMs", "accumulateIdleTimeMs", "accumulateBackPressuredTimeMs",
    "numRecordsIn",         "numRecordsOut",        "busyTimeMsPerSecond"};

// Keeps the request line below Netty's 4096 bytes, with room for a proxy's path.
constexpr std::size_t kSubtasksPerRequest = 8;
// The vertex's own reply has busy and idle times for all the others.
constexpr std::size_t kMostSubtasks = 64;

constexpr Millis kFirstAnswer{12'000};  // longer than metrics.fetcher.update-interval
// An answer that stays the same for this long comes from a refresh that someone else has just caused.
constexpr Millis kRefresh{3'000};
// For the other TaskManagers to answer the same refresh. After Ctrl-C it is all the wait there is.
constexpr Millis kSettle{300};

std::string query(const auto& subtasks, const auto& names) {
  std::string text;
  for (const std::int64_t subtask : subtasks) {
    for (const char* name : names) text += fmt::format("{}{}.{}", text.empty() ? "get=" : ",", subtask, name);
  }
  return text;
}

}  // namespace

void await_fresh_metrics(FlinkApi& api, const Route& vertex, std::int64_t subtask) {
  const auto probe = [&] { return api.get(vertex / "metrics", query(std::array{subtask}, kCounters)); };
  const Reply first = probe();
  if (first.failure) return;
  const Millis patience =
      std::min(first.json.items().empty() ? kFirstAnswer : kRefresh, api.options().timeout);
  const bool refreshed = poll_until(patience, [&] {
    const Reply next = probe();
    return next.failure || (next.body != first.body && !next.json.items().empty());
  });
  if (refreshed || interrupted()) std::this_thread::sleep_for(kSettle);
}

Reply read_metrics(FlinkApi& api, const Route& vertex, const std::vector<std::int64_t>& subtasks) {
  const std::span chosen(subtasks.begin(), std::min(subtasks.size(), kMostSubtasks));
  std::string items;
  for (std::size_t first = 0; first < chosen.size(); first += kSubtasksPerRequest) {
    const auto some = chosen.subspan(first, std::min(kSubtasksPerRequest, chosen.size() - first));
    Reply reply = api.get(vertex / "metrics", query(some, kMetrics));
    if (reply.failure) return reply;
    if (reply.json.items().empty()) continue;
    const std::size_t open = reply.body.find('[');
    items += (items.empty() ? "" : ",") + reply.body.substr(open + 1, reply.body.rfind(']') - open - 1);
  }
  if (items.empty()) return {.failure = "Flink's replies stayed empty"};
  return {.body = "[" + items + "]"};
}

}  // namespace tmprof::collect
