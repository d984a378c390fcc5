#include "analyzer/gc/gc_timeline.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

#include "analyzer/thresholds.h"
#include "parsers/text/scan.h"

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

using scan::contains;

template <class T, class Key>
void put_in_order(std::vector<T>& items, Key key) {
  if (!std::ranges::is_sorted(items, {}, key)) std::ranges::sort(items, {}, key);
}

void add_pauses(GcInterval& into, const GcInterval& more) {
  into.pauses += more.pauses;
  into.full_gcs += more.full_gcs;
  into.stalls += more.stalls;
  into.pause_ms += more.pause_ms;
  into.longest_ms = std::max(into.longest_ms, more.longest_ms);
  into.full_ms += more.full_ms;
  into.humongous_ms += more.humongous_ms;
  into.explicit_ms += more.explicit_ms;
  into.metaspace_ms += more.metaspace_ms;
}

}  // namespace

bool is_asked_for_by_tool(std::string_view cause) {
  constexpr std::array<std::string_view, 8> kRequests{
      "Diagnostic Command", "Heap Dump",  "Heap Inspection", "HeapDumper",
      "HeapInspection",     "ThreadDump", "PrintThreads",    "FindDeadlocks"};
  return std::ranges::any_of(kRequests,
                             [cause](std::string_view request) { return contains(cause, request); });
}

GcTimeline::Trigger GcTimeline::trigger_of(std::string_view cause) {
  if (is_asked_for_by_tool(cause)) return Trigger::Operator;
  if (contains(cause, "Humongous")) return Trigger::Humongous;
  if (contains(cause, "System")) return Trigger::Explicit;
  if (contains(cause, "Metadata") || contains(cause, "Last ditch")) return Trigger::Metaspace;
  return Trigger::Other;
}

GcTimeline::GcTimeline(const std::vector<PlacedRun>& runs, const Symbols& symbols) {
  std::size_t pauses = 0;
  for (const PlacedRun& placed : runs) pauses += placed.run->pauses.size();
  pauses_.reserve(pauses);
  heap_.reserve(pauses);
  stops_.reserve(pauses);
  for (const PlacedRun& placed : runs) add(placed, symbols);
  put_in_order(runs_, &TimeWindow::to_ms);
  put_in_order(pauses_, &Pause::start_ms);
  put_in_order(heap_, &HeapReading::time_ms);
  put_in_order(stalls_, std::identity{});
  put_in_order(stops_, &LostTime::from_ms);
  index_stops();
  for (const PlacedRun& placed : runs) add_safepoints(placed, symbols);
  put_in_order(safepoints_, [](const Safepoint& safepoint) { return safepoint.time.from_ms; });
}

GcTimeline::GcTimeline(std::vector<GcInterval> steps) : counted_(std::move(steps)) {
  if (counted_.empty()) return;
  runs_ = {{counted_.front().window.from_ms, counted_.back().window.to_ms}};
  for (const GcInterval& step : counted_) {
    stops_.push_back(
        {static_cast<double>(step.window.from_ms), static_cast<double>(step.window.to_ms), step.lost_ms});
  }
  index_stops();
}

void GcTimeline::add(const PlacedRun& placed, const Symbols& symbols) {
  const GcRun& run = *placed.run;
  const auto first = place(run.first, placed), last = place(run.last, placed);
  if (!first || !last) return;
  double from_ms = run.from_start ? *first - run.first.uptime_s.value_or(0) * 1000 : *first, to_ms = *last;
  const auto stop = [&](double start_ms, double duration_ms) {
    duration_ms = std::clamp(duration_ms, 0.0, static_cast<double>(kLongestPauseMs));
    stops_.push_back({start_ms, start_ms + duration_ms, duration_ms});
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
      const bool of_collector =
          safepoint.what == NameId::None || is_gc_operation(symbols.name(safepoint.what));
      if (start && of_collector) stop(*start, safepoint.duration_ms - safepoint.reaching_ms);
    }
  }
  for (const GcCycle& cycle : run.cycles) {
    if (const auto end = place(cycle.end, placed))
      heap_.push_back({*end, cycle.heap, !cycle.minor, !cycle.minor, cycle.minor});
  }
  runs_.push_back({std::llround(from_ms), std::llround(std::max(from_ms, to_ms))});
}

void GcTimeline::index_stops() {
  std::size_t kept = 0;
  for (const LostTime stop : stops_) {
    if (kept == 0 || stop.from_ms >= stops_[kept - 1].to_ms) {
      stops_[kept++] = stop;
    } else if (LostTime& last = stops_[kept - 1]; stop.to_ms > last.to_ms) {
      last = {last.from_ms, stop.to_ms, stop.to_ms - last.from_ms};
    }
  }
  stops_.resize(kept);
  double lost_ms = 0;
  for (const LostTime& stop : stops_)
    lost_before_ms_.push_back(std::exchange(lost_ms, lost_ms + stop.lost_ms));
  for (const LostTime& stretch : find_heavy_stretches(stops_, kGcBottleneck))
    episodes_.push_back(stretch.window());
}

void GcTimeline::add_safepoints(const PlacedRun& placed, const Symbols& symbols) {
  constexpr double kMomentMs = 20;
  for (const GcDelay& stop : placed.run->safepoints) {
    const auto start = stop.duration_ms < kMomentMs ? std::nullopt : place(stop.start, placed);
    if (!start) continue;
    LostTime time{*start, *start + std::min(stop.duration_ms, static_cast<double>(kLongestPauseMs))};
    time.lost_ms = time.length_ms() - (lost_until(time.to_ms) - lost_until(time.from_ms));
    const std::string_view operation = symbols.name(stop.what);
    if (is_gc_operation(operation)) time.lost_ms = std::min(time.lost_ms, stop.reaching_ms);
    if (time.lost_ms >= kMomentMs)
      safepoints_.push_back({time, operation, std::min(stop.reaching_ms, time.lost_ms)});
  }
}

double GcTimeline::lost_until(double time_ms) const {
  const auto next = std::ranges::upper_bound(stops_, time_ms, {}, &LostTime::from_ms);
  if (next == stops_.begin()) return 0;
  const LostTime& stop = *std::prev(next);
  return lost_before_ms_[next - stops_.begin() - 1] +
         (std::min(time_ms, stop.to_ms) - stop.from_ms) * stop.share();
}

void GcTimeline::add_counted(GcInterval& interval) const {
  const auto end_of = [](const GcInterval& step) { return step.window.to_ms; };
  for (auto step = std::ranges::upper_bound(counted_, interval.window.from_ms, {}, end_of);
       step != counted_.end() && step->window.from_ms < interval.window.to_ms; ++step) {
    add_pauses(interval, *step);
  }
}

GcInterval GcTimeline::measure(std::span<const TimeWindow> windows) const {
  GcInterval all{.window = {windows.front().from_ms, windows.back().to_ms}};
  all.between_ms = all.length_ms();
  double most_lost_ms = -1;
  for (const TimeWindow& window : windows) {
    const GcInterval one = measure(window);
    all.between_ms -= one.length_ms();
    all.lost_ms += one.lost_ms;
    add_pauses(all, one);
    if (one.lost_ms <= most_lost_ms) continue;
    most_lost_ms = one.lost_ms;
    all.live_mb = one.live_mb;
    all.allocation_mb_per_s = one.allocation_mb_per_s;
  }
  return all;
}

GcInterval GcTimeline::measure(TimeWindow window) const {
  const auto from = static_cast<double>(window.from_ms), to = static_cast<double>(window.to_ms);
  GcInterval interval{.window = window, .lost_ms = std::max(0.0, lost_until(to) - lost_until(from))};
  auto pause = std::ranges::lower_bound(pauses_, from, {}, &Pause::start_ms);
  if (pause != pauses_.begin() && std::prev(pause)->end_ms() > from) --pause;
  for (; pause != pauses_.end() && pause->start_ms <= to; ++pause) {
    if (pause->trigger == Trigger::Operator) continue;
    const GcPause& record = *pause->record;
    const double ms = std::min(to, pause->end_ms()) - std::max(from, pause->start_ms);
    ++interval.pauses;
    interval.pause_ms += ms;
    interval.longest_ms = std::max(interval.longest_ms, record.duration_ms);
    if (record.kind == PauseKind::Full) {
      ++interval.full_gcs;
      interval.full_ms += ms;
    }
    if (pause->trigger == Trigger::Humongous) interval.humongous_ms += ms;
    if (pause->trigger == Trigger::Explicit) interval.explicit_ms += ms;
    if (pause->trigger == Trigger::Metaspace) interval.metaspace_ms += ms;
  }
  interval.stalls = static_cast<std::size_t>(std::ranges::upper_bound(stalls_, to) -
                                             std::ranges::lower_bound(stalls_, from));
  add_counted(interval);
  measure_heap(interval);
  return interval;
}

void GcTimeline::measure_heap(GcInterval& interval) const {
  const auto from = static_cast<double>(interval.window.from_ms),
             to = static_cast<double>(interval.window.to_ms);
  auto first = std::ranges::lower_bound(heap_, from, {}, &HeapReading::time_ms);
  const auto end = std::ranges::upper_bound(heap_, to, {}, &HeapReading::time_ms);
  const auto tells_of_live = [](const HeapReading& reading) { return !reading.minor; };
  const auto latest = std::find_if(std::make_reverse_iterator(end), heap_.rend(), tells_of_live);
  if (latest != heap_.rend()) interval.live_mb = latest->heap.after_mb;
  if (first >= end) return;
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
  if (!exact.empty()) {
    interval.live_mb = exact[exact.size() / 2];
  } else if (!first->minor) {
    interval.live_mb = lowest_mb;
  }
  const double seconds = (std::prev(end)->time_ms - first->time_ms) / 1000;
  if (seconds >= 1 && allocated_mb > 0) interval.allocation_mb_per_s = allocated_mb / seconds;
}

GcInterval GcTimeline::tail(const TimeWindow& run) const {
  const GcInterval minute = measure({std::max(run.from_ms, run.to_ms - kGcTailMs), run.to_ms});
  if (minute.share() >= kGcBottleneck) return minute;
  const GcInterval end = measure({std::max(run.from_ms, run.to_ms - kShortestGcWindowMs), run.to_ms});
  return end.share() >= kGcCertain && end.pauses + end.stalls >= kSeveralPauses ? end : minute;
}

std::optional<Growth> GcTimeline::growth(std::int64_t until_ms) const {
  const auto run =
      std::find_if(runs_.rbegin(), runs_.rend(), [&](const TimeWindow& r) { return r.from_ms < until_ms; });
  if (run == runs_.rend()) return std::nullopt;
  const auto to_ms = static_cast<double>(std::min(until_ms, run->to_ms));
  const std::span readings(
      std::ranges::lower_bound(heap_, static_cast<double>(run->from_ms), {}, &HeapReading::time_ms),
      std::ranges::upper_bound(heap_, to_ms, {}, &HeapReading::time_ms));
  std::vector<Point> sizes;
  double last_old_ms = -1;
  for (const HeapReading& reading : readings) {
    if (!reading.minor) sizes.push_back({std::llround(reading.time_ms), reading.heap.after_mb});
    if (reading.old) last_old_ms = reading.time_ms;
  }
  const std::optional<Growth> growth = find_growth(sizes, kShortestLeakMs);
  if (!growth) return std::nullopt;
  // Young collections alone let garbage pile up in the old generation. It is live only if the collector has
  // looked there lately: by a collection, or by marking that no mixed collection found worth following.
  const double middle_ms = static_cast<double>(growth->from.time_ms) + growth->length_ms() / 2;
  bool marked = false;
  std::size_t young_since = 0;
  for (auto pause = std::ranges::lower_bound(pauses_, middle_ms, {}, &Pause::start_ms);
       pause != pauses_.end() && pause->start_ms <= to_ms; ++pause) {
    marked |= pause->record->kind == PauseKind::Phase;
    if (marked && pause->record->kind == PauseKind::Young) ++young_since;
  }
  return last_old_ms >= middle_ms || young_since >= kSeveralPauses ? growth : std::nullopt;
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
