#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/model/diagnosis.h"
#include "parsers/model/gc.h"

namespace tmprof {

// What the collector did in one stretch of time.
struct GcSpell {
  TimeWindow window;
  double lost_ms = 0;  // to pauses and stalls, each moment counted once
  std::size_t pauses = 0, full_gcs = 0, stalls = 0, failed_evacuations = 0;
  double pause_ms = 0, longest_ms = 0, full_ms = 0;
  double humongous_ms = 0, explicit_ms = 0, metaspace_ms = 0;  // pause time by trigger
  std::optional<double> live_mb, allocation_mb_per_s;
  bool live_is_exact = false;  // the old generation was collected, so `live_mb` holds no garbage

  double length_ms() const { return static_cast<double>(window.to_ms - window.from_ms); }
  double share() const { return length_ms() > 0 ? lost_ms / length_ms() : 0; }
};

struct HeapGrowth {
  double from_mb = 0, to_mb = 0, over_ms = 0;
};

// A run of a JVM, and how its times are placed.
struct PlacedRun {
  const GcRun* run = nullptr;
  std::int64_t wall_shift_ms = 0;  // added to its wall times
  std::int64_t start_ms = 0;       // added to its uptimes
};

// One JVM's GC records on one axis: the epoch, or else the uptime of its last run. Pauses that the operator
// asked for (jcmd, jmap) are drawn, but are no time lost.
class GcTimeline {
 public:
  GcTimeline() = default;
  GcTimeline(const std::vector<PlacedRun>& runs, const Symbols& symbols);

  // From the first record to the last, for each run that has times. Oldest first.
  const std::vector<TimeWindow>& runs() const { return runs_; }
  GcSpell measure(TimeWindow window) const;
  // The end of a run: its last minute, or a shorter spell in which it did little but collect.
  GcSpell tail(const TimeWindow& run) const;
  // The minute in which most time was lost, if the log is that long.
  std::optional<GcSpell> worst_minute() const;
  // A live set that rose from each part of the run to the next, up to `until_ms`.
  std::optional<HeapGrowth> growth(std::int64_t until_ms) const;
  std::vector<GcPoint> points(std::size_t most) const;

 private:
  enum class Trigger : std::uint8_t { Other, Humongous, Explicit, Metaspace, Operator };
  struct Pause {
    double start_ms = 0;
    const GcPause* record = nullptr;
    Trigger trigger = Trigger::Other;

    double end_ms() const { return start_ms + record->duration_ms; }
  };
  struct Stop {
    double from_ms = 0, to_ms = 0;
    double lost_before_ms = 0;
  };
  struct HeapReading {
    double time_ms = 0;
    HeapChange heap;
    bool whole = false;  // after a full collection or a concurrent cycle
    bool old = false;    // after those, or a mixed collection
  };

  static Trigger trigger_of(std::string_view cause);
  void add(const PlacedRun& placed, const Symbols& symbols);
  void merge_stops();
  double lost_until(double time_ms) const;
  void measure_heap(GcSpell& spell) const;

  std::vector<TimeWindow> runs_;
  // Each in order of time; stops do not overlap.
  std::vector<Pause> pauses_;
  std::vector<Stop> stops_;
  std::vector<double> stalls_;
  std::vector<HeapReading> heap_;
};

}  // namespace tmprof
