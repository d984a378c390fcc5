#include "analyzer/gc/gc_timeline.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "analyzer/thresholds.h"

namespace tmprof {
namespace {

using namespace threshold;

std::optional<double> place(const GcTime& time, const PlacedRun& placed) {
  // Far beyond any real log, and far within what the arithmetic on times can hold.
  constexpr double kLongestUptimeS = 1e11;
  if (time.wall && placed.run->last.wall) return static_cast<double>(time.wall->ms + placed.wall_shift_ms);
  if (!time.uptime_s || !(std::abs(*time.uptime_s) < kLongestUptimeS)) return std::nullopt;
  return static_cast<double>(placed.start_ms) + *time.uptime_s * 1000;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <class T, class Key>
void put_in_order(std::vector<T>& items, Key key) {
  if (!std::ranges::is_sorted(items, {}, key)) std::ranges::sort(items, {}, key);
}

}  // namespace

GcTimeline::Trigger GcTimeline::trigger_of(std::string_view cause) {
  for (const char* asked : {"Diagnostic Command", "Heap Dump", "Heap Inspection", "HeapDumper",
                            "HeapInspection", "ThreadDump", "PrintThreads"}) {
    if (contains(cause, asked)) return Trigger::Operator;
  }
  if (contains(cause, "Humongous")) return Trigger::Humongous;
  if (contains(cause, "System")) return Trigger::Explicit;
  if (contains(cause, "Metadata") || contains(cause, "Last ditch")) return Trigger::Metaspace;
  return Trigger::Other;
}

GcTimeline::GcTimeline(const std::vector<PlacedRun>& runs, const Symbols& symbols) {
  for (const PlacedRun& placed : runs) add(placed, symbols);
  put_in_order(runs_, &TimeWindow::to_ms);
  put_in_order(pauses_, &Pause::start_ms);
  put_in_order(heap_, &HeapReading::time_ms);
  put_in_order(stalls_, std::identity{});
  merge_stops();
}

void GcTimeline::add(const PlacedRun& placed, const Symbols& symbols) {
  const GcRun& run = *placed.run;
  const auto first = place(run.first, placed), last = place(run.last, placed);
  if (!first || !last) return;
  double from_ms = run.from_start ? *first - run.first.uptime_s.value_or(0) * 1000 : *first, to_ms = *last;
  const auto stop = [&](double start_ms, double duration_ms) {
    duration_ms = std::clamp(duration_ms, 0.0, static_cast<double>(kLongestPauseMs));
    stops_.push_back({start_ms, start_ms + duration_ms});
    from_ms = std::min(from_ms, start_ms);
    to_ms = std::max(to_ms, start_ms + duration_ms);
  };
  tsl::robin_map<NameId, Trigger> triggers;
  const auto trigger = [&](NameId cause) {
    const auto found = triggers.find(cause);
    return found != triggers.end() ? found->second : triggers[cause] = trigger_of(symbols.name(cause));
  };

  for (const GcPause& pause : run.pauses) {
    const auto start = place(pause.start, placed);
    if (!start) continue;
    pauses_.push_back({*start, &pause, trigger(pause.cause)});
    if (pauses_.back().trigger != Trigger::Operator) stop(*start, pause.duration_ms);
    const bool whole = pause.kind == PauseKind::Full || pause.kind == PauseKind::Degenerated;
    if (pause.heap) heap_.push_back({*start, *pause.heap, whole, whole || pause.kind == PauseKind::Mixed});
  }
  for (const GcDelay& stall : run.allocation_stalls) {
    if (const auto start = place(stall.start, placed)) {
      stalls_.push_back(*start);
      stop(*start, stall.duration_ms);
    }
  }
  if (run.pauses.empty()) {
    for (const GcDelay& safepoint : run.safepoints) {
      const auto start = place(safepoint.start, placed);
      if (start && trigger(safepoint.what) != Trigger::Operator) stop(*start, safepoint.duration_ms);
    }
  }
  for (const GcCycle& cycle : run.cycles) {
    if (const auto end = place(cycle.end, placed)) heap_.push_back({*end, cycle.heap, true, true});
  }
  runs_.push_back({std::llround(from_ms), std::llround(std::max(from_ms, to_ms))});
}

void GcTimeline::merge_stops() {
  put_in_order(stops_, &Stop::from_ms);
  std::size_t kept = 0;
  for (const Stop stop : stops_) {
    if (kept == 0) {
      stops_[kept++] = stop;
    } else if (Stop& last = stops_[kept - 1]; stop.from_ms <= last.to_ms) {
      last.to_ms = std::max(last.to_ms, stop.to_ms);
    } else {
      stops_[kept++] = {stop.from_ms, stop.to_ms, last.lost_before_ms + last.to_ms - last.from_ms};
    }
  }
  stops_.resize(kept);
}

double GcTimeline::lost_until(double time_ms) const {
  const auto next = std::ranges::upper_bound(stops_, time_ms, {}, &Stop::from_ms);
  if (next == stops_.begin()) return 0;
  const Stop& stop = *std::prev(next);
  return stop.lost_before_ms + std::min(time_ms, stop.to_ms) - stop.from_ms;
}

GcSpell GcTimeline::measure(TimeWindow window) const {
  const auto from = static_cast<double>(window.from_ms), to = static_cast<double>(window.to_ms);
  GcSpell spell{.window = window, .lost_ms = std::max(0.0, lost_until(to) - lost_until(from))};
  auto pause = std::ranges::lower_bound(pauses_, from, {}, &Pause::start_ms);
  if (pause != pauses_.begin() && std::prev(pause)->end_ms() > from) --pause;
  for (; pause != pauses_.end() && pause->start_ms <= to; ++pause) {
    if (pause->trigger == Trigger::Operator) continue;
    const GcPause& record = *pause->record;
    const double ms = std::min(to, pause->end_ms()) - std::max(from, pause->start_ms);
    ++spell.pauses;
    spell.pause_ms += ms;
    spell.longest_ms = std::max(spell.longest_ms, record.duration_ms);
    if (record.kind == PauseKind::Full) {
      ++spell.full_gcs;
      spell.full_ms += ms;
    }
    if (record.evacuation_failed) ++spell.failed_evacuations;
    if (pause->trigger == Trigger::Humongous) spell.humongous_ms += ms;
    if (pause->trigger == Trigger::Explicit) spell.explicit_ms += ms;
    if (pause->trigger == Trigger::Metaspace) spell.metaspace_ms += ms;
  }
  spell.stalls = static_cast<std::size_t>(std::ranges::upper_bound(stalls_, to) -
                                          std::ranges::lower_bound(stalls_, from));
  measure_heap(spell);
  return spell;
}

void GcTimeline::measure_heap(GcSpell& spell) const {
  const auto from = static_cast<double>(spell.window.from_ms), to = static_cast<double>(spell.window.to_ms);
  auto first = std::ranges::lower_bound(heap_, from, {}, &HeapReading::time_ms);
  const auto end = std::ranges::upper_bound(heap_, to, {}, &HeapReading::time_ms);
  if (first >= end) {
    if (end == heap_.begin()) return;
    spell.live_mb = std::prev(end)->heap.after_mb;
    spell.live_is_exact = std::prev(end)->whole;
    return;
  }
  std::vector<float> exact;
  double lowest_mb = first->heap.after_mb, allocated_mb = 0;
  for (auto reading = first; reading != end; ++reading) {
    if (reading->whole) exact.push_back(reading->heap.after_mb);
    lowest_mb = std::min<double>(lowest_mb, reading->heap.after_mb);
    if (reading != first)
      allocated_mb += std::max(0.0F, reading->heap.before_mb - std::prev(reading)->heap.after_mb);
  }
  // The median, since the heap empties when the tasks that filled it are cancelled.
  std::ranges::sort(exact);
  spell.live_is_exact = !exact.empty();
  spell.live_mb = exact.empty() ? lowest_mb : exact[exact.size() / 2];
  const double seconds = (std::prev(end)->time_ms - first->time_ms) / 1000;
  if (seconds >= 1 && allocated_mb > 0) spell.allocation_mb_per_s = allocated_mb / seconds;
}

GcSpell GcTimeline::tail(const TimeWindow& run) const {
  const GcSpell minute = measure({std::max(run.from_ms, run.to_ms - kGcTailMs), run.to_ms});
  if (minute.share() >= kGcBottleneck) return minute;
  const GcSpell end = measure({std::max(run.from_ms, run.to_ms - kShortestGcWindowMs), run.to_ms});
  return end.share() >= kGcCertain && end.pauses + end.stalls >= kSeveralPauses ? end : minute;
}

std::optional<GcSpell> GcTimeline::worst_minute() const {
  constexpr auto kLength = static_cast<double>(kMinute);
  double worst_ms = 0, from_ms = 0;
  auto ahead = stops_.begin();
  for (const Stop& stop : stops_) {
    const double to_ms = stop.from_ms + kLength;
    while (std::next(ahead) != stops_.end() && std::next(ahead)->from_ms <= to_ms) ++ahead;
    const double lost_ms =
        ahead->lost_before_ms + std::min(to_ms, ahead->to_ms) - ahead->from_ms - stop.lost_before_ms;
    if (lost_ms > worst_ms) {
      worst_ms = lost_ms;
      from_ms = stop.from_ms;
    }
  }
  if (worst_ms <= 0) return std::nullopt;
  return measure({std::llround(from_ms), std::llround(from_ms + kLength)});
}

std::optional<HeapGrowth> GcTimeline::growth(std::int64_t until_ms) const {
  const auto run =
      std::find_if(runs_.rbegin(), runs_.rend(), [&](const TimeWindow& r) { return r.from_ms < until_ms; });
  if (run == runs_.rend()) return std::nullopt;
  // From the first collection of the old generation: before it, nothing tells what is live.
  auto reading =
      std::ranges::lower_bound(heap_, static_cast<double>(run->from_ms), {}, &HeapReading::time_ms);
  reading = std::find_if(reading, heap_.end(), [](const HeapReading& r) { return r.old; });
  if (reading == heap_.end()) return std::nullopt;
  const double from_ms = reading->time_ms,
               length_ms = static_cast<double>(std::min(until_ms, run->to_ms)) - from_ms;
  if (length_ms < kShortestGrowthMs) return std::nullopt;

  constexpr double kUnseen = std::numeric_limits<double>::infinity();
  std::array<double, 4> floors{kUnseen, kUnseen, kUnseen, kUnseen};
  for (; reading != heap_.end() && reading->time_ms <= from_ms + length_ms; ++reading) {
    if (!reading->old) continue;
    const auto part = static_cast<std::size_t>((reading->time_ms - from_ms) / length_ms * floors.size());
    double& floor = floors[std::min(part, floors.size() - 1)];
    floor = std::min<double>(floor, reading->heap.after_mb);
  }
  // Every step must be a real part of the rise: one jump is a cache that filled or a job that started.
  const double least_step_mb = (floors.back() - floors.front()) / 10;
  for (std::size_t i = 1; i < floors.size(); ++i) {
    if (floors[i] == kUnseen || floors[i] <= floors[i - 1] + std::max(0.0, least_step_mb))
      return std::nullopt;
  }
  return HeapGrowth{floors.front(), floors.back(), length_ms};
}

std::vector<GcPoint> GcTimeline::points(std::size_t most) const {
  std::vector<GcPoint> points;
  if (pauses_.empty()) return points;
  const double from_ms = pauses_.front().start_ms;
  const double width_ms =
      pauses_.size() <= most ? 0 : (pauses_.back().start_ms - from_ms + 1) / static_cast<double>(most);
  double closes_ms = from_ms;
  auto reading = heap_.begin();
  for (auto pause = pauses_.begin(); pause != pauses_.end(); ++pause) {
    if (points.empty() || pause->start_ms >= closes_ms) {
      points.push_back({.time_ms = std::llround(pause->start_ms), .pauses = 0});
      closes_ms = pause->start_ms + width_ms;
    }
    GcPoint& point = points.back();
    ++point.pauses;
    point.pause_ms += pause->record->duration_ms;
    point.longest_ms = std::max(point.longest_ms, pause->record->duration_ms);
    point.full |= pause->record->kind == PauseKind::Full;
    // Up to the next pause, to take in the concurrent cycle that this one belongs to.
    const auto next = std::next(pause);
    for (; reading != heap_.end() && (next == pauses_.end() || reading->time_ms < next->start_ms);
         ++reading) {
      const HeapChange& heap = reading->heap;
      point.heap_before_mb = std::max<double>(point.heap_before_mb.value_or(0), heap.before_mb);
      point.heap_after_mb = std::min<double>(point.heap_after_mb.value_or(heap.after_mb), heap.after_mb);
    }
  }
  return points;
}

}  // namespace tmprof
