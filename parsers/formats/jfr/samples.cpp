#include "parsers/formats/jfr/samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <string>

#include "parsers/text/scan.h"

namespace tmprof::jfr {
namespace {

using namespace scan;

// async-profiler's defaults, which it records as 0.
constexpr double kCpuIntervalMs = 10, kWallIntervalMs = 50;

// The JDK's `20 ms` or `20000000 ns`, or async-profiler's bare nanoseconds.
std::optional<double> milliseconds_of(std::string_view text) {
  const double number = take_decimal(text).value_or(0);
  if (number == 0) return std::nullopt;
  const std::string_view unit = trim(text);
  if (unit == "s" || unit == "ms") return unit == "s" ? number * 1000 : number;
  if (unit == "us") return number / 1e3;
  return unit == "ns" || unit.empty() ? std::optional(number / 1e6) : std::nullopt;
}

bool has_events(std::span<const Tally> tallies, EventKind kind) {
  return std::ranges::any_of(tallies, [kind](const Tally& tally) {
    return std::ranges::any_of(tally.sums, [kind](const auto& entry) { return entry.first.kind == kind; });
  });
}

// The JDK's stack of a wait ends where the event was made, which does not always show that it is one.
std::string_view marker_of(EventKind wait) {
  constexpr std::string_view kMarkers[] = {"[monitor_enter]", "[park]",        "[monitor_wait]",
                                           "[sleep]",         "[socket_read]", "[socket_write]",
                                           "[file_read]",     "[file_write]",  "[file_force]"};
  return kMarkers[index_of(wait) - index_of(EventKind::MonitorEnter)];
}

class Namer {
 public:
  Namer(const Chunk& chunk, std::span<const Tally> tallies, KnownTraces& known, SymbolWriter& symbols)
      : chunk_(chunk),
        tallies_(tallies),
        symbols_(symbols),
        stacks_(chunk, known, symbols),
        has_sampled_allocations_(has_events(tallies, EventKind::SampledAllocation)) {}

  ChunkSamples read() && {
    read_settings();
    sums_.reserve(std::transform_reduce(tallies_.begin(), tallies_.end(), std::size_t{0}, std::plus(),
                                        [](const Tally& tally) { return tally.sums.size(); }));
    for (const Tally& tally : tallies_) {
      samples_.buckets = tally.buckets;
      peers_.clear();
      for (const Tally::Peer& peer : tally.peers) peers_.push_back(name_of(peer));
      for (const auto& [key, sum] : tally.sums) read(key, sum);
    }
    chunk_.read_events({{"jdk.ThreadCPULoad", [&](Value event) {
                           samples_.loads.push_back({stacks_.thread(event["eventThread"].number()),
                                                     chunk_.header().epoch_ms(event["startTime"].number()),
                                                     event["user"].real() + event["system"].real()});
                         }}});
    samples_.sums = sums_.take();
    return std::move(samples_);
  }

 private:
  void read_settings() {
    Settings& into = samples_.settings;
    into.cpu_time = has_events(tallies_, EventKind::CpuTime);
    const Type *execution = chunk_.type("jdk.ExecutionSample"),
               *native = chunk_.type("jdk.NativeMethodSample"), *cpu_time = chunk_.type("jdk.CPUTimeSample");
    std::map<std::string, std::string> settings;
    chunk_.read_events({{"jdk.ActiveSetting", [&](Value event) {
                           const auto is_of = [id = event["id"].number()](const Type* type) {
                             return type != nullptr && id == type->id;
                           };
                           const std::string name = event["name"].text();
                           if (name == "period" && is_of(native)) {
                             into.native_interval_ms = milliseconds_of(event["value"].text());
                           } else if (name == "event" || is_of(name == "throttle" ? cpu_time : execution)) {
                             settings[name] = event["value"].text();
                           }
                         }}});
    into.async_profiler = settings.contains("event") || settings.contains("wall");
    if (!into.async_profiler) {
      into.cpu_interval_ms = milliseconds_of(settings[into.cpu_time ? "throttle" : "period"]);
      return;
    }
    const std::string& event = settings["event"];
    also_wall_ = starts_with_digit(settings["wall"]);
    only_wall_ = event == "wall" || (event.empty() && also_wall_);
    const auto interval = milliseconds_of(settings["interval"]);
    if (event.empty() || starts(event, "cpu") || ends(event, "timer")) {
      into.cpu_interval_ms = interval.value_or(kCpuIntervalMs);
    }
    into.wall_interval_ms = milliseconds_of(settings["wall"])
                                .value_or(only_wall_ ? interval.value_or(kWallIntervalMs) : kWallIntervalMs);
  }

  NameId name_of(const Tally::Peer& peer) {
    const Type* string = chunk_.type("java.lang.String");
    const auto text = [&](std::string_view bytes) {
      return string == nullptr || bytes.empty() ? std::string() : Value(chunk_, *string, bytes).text();
    };
    std::string host = text(peer.host);
    if (host.empty()) host = text(peer.address);
    if (contains(host, ':')) host = '[' + host + ']';
    return host.empty() ? NameId::None : symbols_.name(fmt::format("{}:{}", host, peer.port));
  }

  void read(const Tally::Key& key, const Sum& sum) {
    const bool cpu_time = samples_.settings.cpu_time;
    if (key.kind <= EventKind::Wall) {
      (key.kind == EventKind::CpuTime ? samples_.cpu_time_samples : samples_.execution_samples) += sum.count;
    }
    const Trace trace = stacks_.trace(key.stack);
    switch (key.kind) {
      case EventKind::Execution:
        if (!cpu_time) add(is_wall(key.detail) ? Use::Wall : Use::Running, key, trace.stack, sum);
        return;
      case EventKind::Native:
        if (trace.waits_for_io) return add(Use::NativeWaiting, key, trace.stack, sum);
        if (!cpu_time) add(Use::NativeRunning, key, trace.stack, sum);
        return;
      case EventKind::CpuTime:
        return add(Use::Running, key, trace.stack, sum);
      case EventKind::Wall:
        return add(Use::Wall, key, trace.stack, sum);
      case EventKind::TlabAllocation:
      case EventKind::SampledAllocation:
        return read_allocation(key, trace.stack, sum);
      default:
        return read_wait(key, trace.stack, sum);
    }
  }

  // Where async-profiler mixes the two kinds, only wall samples say whether the thread was running.
  bool is_wall(std::uint64_t state) const {
    if (only_wall_ || !also_wall_) return only_wall_;
    return state_type_ != nullptr && chunk_.constant(*state_type_, state).text() != "STATE_DEFAULT";
  }

  void read_allocation(const Tally::Key& key, StackId stack, Sum sum) {
    if (key.kind == EventKind::TlabAllocation && has_sampled_allocations_) return;
    if (samples_.settings.async_profiler) sum.amount = static_cast<double>(sum.count) * kAllocationInterval;
    add(Use::Allocation, key, push(stack, stacks_.java_class(key.detail).frame), sum);
  }

  void read_wait(const Tally::Key& key, StackId stack, const Sum& sum) {
    if (key.kind == EventKind::MonitorEnter || key.kind == EventKind::Park) {
      const StackReader::Class blocker = stacks_.java_class(key.detail);
      if (key.kind == EventKind::MonitorEnter || blocker.is_lock)
        add(Use::Lock, key, push(stack, blocker.frame), sum);
    }
    if (samples_.settings.async_profiler) return;
    const Use of_thread = key.magnitude == 0 ? Use::BriefWait : Use::Wait;
    add(key.kind >= EventKind::SocketRead ? Use::IoWait : of_thread, key,
        push(stack, symbols_.profiler_frame(marker_of(key.kind))), sum);
    if (key.kind == EventKind::SocketRead && peers_[key.detail] != NameId::None) {
      sums_.add(
          SampleKey{key.bucket, stacks_.thread(key.thread), {}, peers_[key.detail], Use::Call, key.magnitude},
          sum);
    }
  }

  // Remembered, since all threads share one table of stacks and its lock.
  StackId push(StackId stack, FrameId frame) {
    const auto [at, added] = pushed_.try_emplace({stack, frame});
    if (added) at.value() = symbols_.push(stack, frame);
    return at->second;
  }

  void add(Use use, const Tally::Key& key, StackId stack, const Sum& sum) {
    if (stack == StackId::Empty) stack = push(stack, symbols_.profiler_frame("[no_Java_frame]"));
    sums_.add(SampleKey{key.bucket, stacks_.thread(key.thread), stack, {}, use}, sum);
  }

  const Chunk& chunk_;
  std::span<const Tally> tallies_;
  SymbolWriter& symbols_;
  StackReader stacks_;
  const Type* state_type_ = chunk_.type("jdk.types.ThreadState");
  ChunkSamples samples_;
  Sums<SampleKey> sums_;
  std::vector<NameId> peers_;  // of the tally that is being read
  tsl::robin_map<std::pair<StackId, FrameId>, StackId, PairHash> pushed_;
  bool has_sampled_allocations_;
  // async-profiler's settings, which say what its execution samples are of.
  bool only_wall_ = false, also_wall_ = false;
};

}  // namespace

ChunkSamples name_samples(const Chunk& chunk, std::span<const Tally> tallies, KnownTraces& known,
                          SymbolWriter& symbols) {
  return Namer(chunk, tallies, known, symbols).read();
}

}  // namespace tmprof::jfr
