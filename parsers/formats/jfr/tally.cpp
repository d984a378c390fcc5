#include "parsers/formats/jfr/tally.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>

namespace tmprof::jfr {
namespace {

// The JDK records waits of 10 or 20 ms and more. Those just above stand for the ones that it leaves out.
constexpr double kLongWaitMs = 50;
// The JDK's ids are below 2,000, and so are async-profiler's.
constexpr std::uint64_t kMaxTypeId = 1U << 16U;

struct Summed {
  std::string_view name;
  EventKind kind;
  std::string_view detail, amount;  // fields
};

constexpr Summed kSummed[] = {
    {"jdk.ExecutionSample", EventKind::Execution, "state", ""},
    {"jdk.NativeMethodSample", EventKind::Native, "", ""},
    {"jdk.CPUTimeSample", EventKind::CpuTime, "", ""},
    {"profiler.WallClockSample", EventKind::Wall, "", "samples"},
    {"jdk.ObjectAllocationInNewTLAB", EventKind::TlabAllocation, "objectClass", "tlabSize"},
    {"jdk.ObjectAllocationOutsideTLAB", EventKind::TlabAllocation, "objectClass", "allocationSize"},
    {"jdk.ObjectAllocationSample", EventKind::SampledAllocation, "objectClass", "weight"},
    {"jdk.JavaMonitorEnter", EventKind::MonitorEnter, "monitorClass", "duration"},
    {"jdk.ThreadPark", EventKind::Park, "parkedClass", "duration"},
    {"jdk.JavaMonitorWait", EventKind::MonitorWait, "", "duration"},
    {"jdk.ThreadSleep", EventKind::Sleep, "", "duration"},
    {"jdk.SocketRead", EventKind::SocketRead, "port", "duration"},
    {"jdk.SocketWrite", EventKind::SocketWrite, "", "duration"},
    {"jdk.FileRead", EventKind::FileRead, "", "duration"},
    {"jdk.FileWrite", EventKind::FileWrite, "", "duration"},
    {"jdk.FileForce", EventKind::FileForce, "", "duration"},
};

// All that is given to Chunk::read_events.
constexpr std::string_view kReadByName[] = {
    "jdk.ActiveSetting",          "jdk.CPUInformation",         "jdk.CPULoad",
    "jdk.ClassLoadingStatistics", "jdk.CodeCacheFull",          "jdk.CodeCacheStatistics",
    "jdk.ContainerCPUThrottling", "jdk.ContainerConfiguration", "jdk.ContainerMemoryUsage",
    "jdk.EvacuationFailed",       "jdk.ExceptionStatistics",    "jdk.ExecuteVMOperation",
    "jdk.G1GarbageCollection",    "jdk.GCHeapConfiguration",    "jdk.GCHeapSummary",
    "jdk.GCPhasePause",           "jdk.GarbageCollection",      "jdk.JVMInformation",
    "jdk.JavaThreadStatistics",   "jdk.MetaspaceSummary",       "jdk.PromotionFailed",
    "jdk.SafepointBegin",         "jdk.ThreadCPULoad",          "jdk.ThreadDump",
    "jdk.ZAllocationStall",
};

enum Slot : std::uint8_t {
  kUnusedSlot,
  kStartSlot,
  kThreadSlot,
  kStackSlot,
  kDetailSlot,
  kAmountSlot,
  kHostSlot,
  kAddressSlot,
  kSlots
};

// What to do with the events of one type.
struct Layout {
  struct Step {
    const Field* field;
    Slot slot;
    bool is_varint;
  };

  bool kept = false;
  std::optional<EventKind> kind;
  std::vector<Step> steps;  // up to the last field that is used
};

Slot slot_of(std::string_view field, const Summed& summed) {
  if (field == "startTime") return kStartSlot;
  if (field == "eventThread" || field == "sampledThread") return kThreadSlot;
  if (field == "stackTrace") return kStackSlot;
  if (field == summed.detail) return kDetailSlot;
  if (field == summed.amount) return kAmountSlot;
  if (summed.kind != EventKind::SocketRead) return kUnusedSlot;
  if (field == "host") return kHostSlot;
  return field == "address" ? kAddressSlot : kUnusedSlot;
}

std::vector<Layout> layouts_of(const Types& types) {
  std::vector<Layout> layouts(kCheckpointEvent + 1);
  layouts[kCheckpointEvent].kept = true;
  for (const auto& [id, type] : types) {
    const auto* const summed = std::ranges::find(kSummed, type.name, &Summed::name);
    const bool kept = std::ranges::find(kReadByName, type.name) != std::end(kReadByName);
    if (id <= kCheckpointEvent || id > kMaxTypeId || (!kept && summed == std::end(kSummed))) continue;
    layouts.resize(id + 1);
    Layout& layout = layouts.back();
    layout.kept = kept;
    if (kept) continue;
    layout.kind = summed->kind;
    for (const Field& field : type.fields) {
      layout.steps.push_back({&field, slot_of(field.name, *summed), field.is_varint()});
    }
    while (!layout.steps.empty() && layout.steps.back().slot == kUnusedSlot) layout.steps.pop_back();
  }
  return layouts;
}

class Tallier {
 public:
  Tallier(const ChunkHeader& header, const Timing& timing)
      : header_(header),
        buckets_(timing.buckets),
        start_ms_(timing.start_ms),
        // A chunk that is still being written has no end yet.
        end_ms_(header.duration_ns > 0 ? header.end_ms()
                                       : start_ms_ + Buckets::kMost * buckets_.length_ms()) {}

  // `bytes` begin with the event's fields, and may go on for `beyond` more: numbers are read sooner so.
  [[gnu::noinline, gnu::flatten]] void read(EventKind kind, const Layout& layout, std::string_view bytes,
                                            std::size_t beyond) {
    Cursor body(bytes);
    std::array<std::uint64_t, kSlots> numbers{};
    std::string_view host, address;
    for (const Layout::Step& step : layout.steps) {
      if (step.is_varint) {
        numbers[step.slot] = body.varint();
        continue;
      }
      Cursor after = body;
      skip_field(after, *step.field);
      const std::string_view field = body.bytes(body.rest().size() - after.rest().size());
      if (step.slot == kHostSlot) host = field;
      if (step.slot == kAddressSlot) address = field;
    }
    if (body.rest().size() < beyond) Cursor::overrun();
    Tally::Key key{.thread = numbers[kThreadSlot],
                   .stack = numbers[kStackSlot],
                   .detail = numbers[kDetailSlot],
                   .kind = kind};
    const std::int64_t time_ms = header_.epoch_ms(numbers[kStartSlot]);
    if (kind == EventKind::SocketRead) key.detail = peer(host, address, key.detail);
    if (kind >= EventKind::MonitorEnter) return add_wait(key, time_ms, header_.span_ms(numbers[kAmountSlot]));
    key.bucket = buckets_.at(std::clamp(time_ms, start_ms_, end_ms_));
    const std::uint64_t amount = std::min(numbers[kAmountSlot], limits::kProfileWeight);
    sums_.add(key, {kind == EventKind::Wall ? static_cast<std::uint32_t>(amount) : 1U,
                    static_cast<double>(amount)});
  }

  void move_into(Tally& tally) {
    tally.sums = sums_.take();
    tally.peers.resize(peers_.size());
    for (const auto& [peer, index] : peers_) {
      const auto& [port, host, address] = peer;
      tally.peers[index] = {std::string(host), std::string(address), port};
    }
  }

 private:
  std::uint64_t peer(std::string_view host, std::string_view address, std::uint64_t port) {
    return peers_.try_emplace({port, host, address}, peers_.size()).first->second;
  }

  void add_wait(Tally::Key& key, std::int64_t time_ms, double duration_ms) {
    const bool is_long = duration_ms >= kLongWaitMs;
    key.magnitude = key.kind == EventKind::SocketRead ? magnitude_of(duration_ms) : static_cast<int>(is_long);
    const auto latest = static_cast<double>(end_ms_);
    double from = std::clamp(static_cast<double>(time_ms), static_cast<double>(start_ms_), latest);
    const double to = std::clamp(static_cast<double>(time_ms) + duration_ms, from, latest);
    key.bucket = buckets_.at(static_cast<std::int64_t>(from));
    do {
      if (sums_.entries().size() > limits::kRecordsPerFile) throw Damage("it has too many long waits");
      const double until = std::min(to, static_cast<double>(buckets_.start_ms(key.bucket + 1)));
      sums_.add(key, {1, until - from});
      from = until;
      ++key.bucket;
    } while (from < to);
  }

  const ChunkHeader& header_;
  Buckets buckets_;
  std::int64_t start_ms_, end_ms_;
  Sums<Tally::Key> sums_;
  std::map<std::tuple<std::uint64_t, std::string_view, std::string_view>, std::size_t> peers_;
};

}  // namespace

std::uint8_t magnitude_of(double duration_ms) {
  return static_cast<std::uint8_t>(
      std::min(std::round(16 * std::log2(std::max(2 * duration_ms, 1.0))), 255.0));
}

double milliseconds_at(std::uint8_t magnitude) { return std::exp2(magnitude / 16.0) / 2; }

Tally tally_events(std::string_view events, const ChunkHeader& header, const Types& types,
                   const Timing& timing) {
  const std::vector<Layout> layouts = layouts_of(types);
  Tally tally{.buckets = timing.buckets};
  Tallier tallier(header, timing);
  std::vector<std::string_view> kept;
  try {
    while (!events.empty()) {
      const Event event = take_event(events);
      if (event.type >= layouts.size()) continue;
      const Layout& layout = layouts[event.type];
      const std::string_view from_fields(event.body.rest().begin(), events.end());
      if (layout.kind) tallier.read(*layout.kind, layout, from_fields, events.size());
      if (layout.kept) kept.push_back(event.whole);
    }
  } catch (const Damage& damage) {
    tally.damage = damage.what();
  }
  tally.kept.reserve(
      std::transform_reduce(kept.begin(), kept.end(), std::size_t{0}, std::plus(), std::ranges::size));
  for (const std::string_view event : kept) tally.kept += event;
  tallier.move_into(tally);
  return tally;
}

}  // namespace tmprof::jfr
