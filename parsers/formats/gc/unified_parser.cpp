#include "parsers/formats/gc/unified_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "parsers/formats/gc/gc_text.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

Collector collector_named(std::string_view name) {
  if (name == "G1") return Collector::G1;
  if (name == "Parallel") return Collector::Parallel;
  if (name == "Concurrent Mark Sweep") return Collector::Cms;
  if (name == "Serial") return Collector::Serial;
  if (name == "The Z Garbage Collector") return Collector::Zgc;
  return name == "Shenandoah" ? Collector::Shenandoah : Collector::Unknown;
}

// For a rotated file, which does not begin by naming its collector.
Collector collector_of_pause(std::string_view pause) {
  if (contains(pause, "(G1 ") || starts(pause, "Cleanup") || contains(pause, "(Normal)"))
    return Collector::G1;
  if (starts(pause, "Mark ") || starts(pause, "Relocate ")) return Collector::Zgc;
  if (starts(pause, "Init ") || starts(pause, "Final ") || starts(pause, "Degenerated"))
    return Collector::Shenandoah;
  if (starts(pause, "Initial Mark") && !starts(pause, "Initial Mark (")) return Collector::Cms;
  return contains(pause, "(Ergonomics)") ? Collector::Parallel : Collector::Unknown;
}

}  // namespace

void UnifiedGcParser::finish() {
  if (unfinished_pause_line_ != 0 && unfinished_pause_line_ == line_number_) {
    out_.warn(fmt::format("the GC log ends inside the pause at line {}, which is not counted", line_number_));
  }
  log_.finish();
}

bool UnifiedGcParser::read(const UnifiedRecord& record, std::uint64_t line_number) {
  line_number_ = line_number;
  std::string_view message = record.message;
  if (record.collection) {
    log_.clock_reads(record.time);
    read_collection(record, *record.collection);
    return true;
  }
  if (read_stop(message, record.time)) return true;
  if (!record.decorated && !log_.is_log()) {
    // The job may print `Using Serial` too, so this line alone does not make a GC log.
    if (take(message, "Using ")) log_.run().collector = collector_named(message);
    return false;
  }
  return read_setup(message, record.time) || (log_.is_log() && record.decorated_by_jvm);
}

void UnifiedGcParser::read_collection(const UnifiedRecord& record, std::uint64_t id) {
  std::string_view message = record.message;
  if (record.pause) {
    add_pause(*record.pause, record, id);
  } else if (starts(message, "Pause ")) {
    unfinished_pause_line_ = line_number_;
  } else if (tells_of_failed_evacuation(message)) {
    failed_id_ = id;
  } else if (is_zgc_cycle(message)) {
    log_.run().collector = Collector::Zgc;
    read_cycle(after(message, ") "), id, record.time, starts(message, "Minor"));
  } else if (take(message, "Concurrent cleanup ")) {
    take_parenthesised(message);
    read_cycle(trim_left(message), id, record.time, false);
  }
}

void UnifiedGcParser::add_pause(GcPause pause, const UnifiedRecord& record, std::uint64_t id) {
  pause.evacuation_failed = pause.evacuation_failed || failed_id_ == id;
  if (log_.run().collector == Collector::Unknown)
    log_.run().collector = collector_of_pause(after(record.message, "Pause "));
  absorb_nested(pause, id);
  last_pause_id_ = id;
  last_pause_was_for_remark_ = record.is_for_remark;
  log_.add(pause);
}

// Serial and CMS run a Full inside a Young, and a Young inside a Remark. The inner one ends first, and has
// the later id.
void UnifiedGcParser::absorb_nested(GcPause& pause, std::uint64_t id) {
  std::vector<GcPause>& pauses = log_.run().pauses;
  if (pauses.empty() || last_pause_id_ <= id || pauses.back().duration_ms > pause.duration_ms) return;
  const GcPause& inner = pauses.back();
  const bool full_in_young =
      inner.kind == PauseKind::Full && pause.kind == PauseKind::Young && last_pause_id_ == id + 1;
  if (!full_in_young && !(last_pause_was_for_remark_ && pause.kind == PauseKind::Phase)) return;
  if (inner.kind == PauseKind::Full) pause.kind = PauseKind::Full;
  pause.evacuation_failed = pause.evacuation_failed || inner.evacuation_failed;
  pauses.pop_back();
}

// Shenandoah cleans up twice in a cycle: the heap before the first and after the last is the cycle's.
void UnifiedGcParser::read_cycle(std::string_view message, std::uint64_t id, const GcTime& end, bool minor) {
  auto heap = take_heap_change(message);
  if (!heap) return;
  std::vector<GcCycle>& cycles = log_.run().cycles;
  if (std::exchange(last_cycle_id_, id) == id && !cycles.empty()) {
    heap->before_mb = std::max(heap->before_mb, cycles.back().heap.before_mb);
    cycles.pop_back();
  }
  log_.add(GcCycle{end, *heap, minor});
}

// Safepoint "G1CollectForAllocation", Time since last: 42713 ns, Reaching safepoint: 194 ns, ... Total: 2667
// ns Total time for which application threads were stopped: 0.0227079 seconds, Stopping threads took: ...
// Allocation Stall (Map (1/2)#0) 12.345ms
bool UnifiedGcParser::read_stop(std::string_view message, const GcTime& time) {
  if (take(message, "Entering safepoint region: ")) {
    operation_ = message;
  } else if (take(message, "Safepoint \"")) {
    std::string_view total = after(message, "Total: ");
    const auto nanoseconds = take_decimal(total);
    if (!nanoseconds || !starts(total, " ns")) return false;
    log_.clock_reads(time);
    std::string_view reaching = after(message, "Reaching safepoint: ");
    log_.add_safepoint(time, *nanoseconds / 1e6, take_decimal(reaching).value_or(0) / 1e6,
                       before(message, '"'));
  } else if (take(message, kStoppedTime)) {
    const auto seconds = take_decimal(message);
    if (!seconds || !starts(message, " seconds")) return false;
    log_.clock_reads(time);
    log_.add_safepoint(time, *seconds * 1000, stopping_threads_ms(message), std::exchange(operation_, {}));
  } else if (take(message, "Allocation Stall (") || take(message, "Relocation Stall (")) {
    const std::size_t close = message.rfind(") ");
    std::string_view duration = close == npos ? "" : message.substr(close + 2);
    const auto milliseconds = take_decimal(duration);
    if (!milliseconds || duration != "ms") return false;
    log_.clock_reads(time);
    log_.add_stall(time, *milliseconds, message.substr(0, close));
  } else {
    return false;
  }
  return true;
}

// Using G1        Heap Max Capacity: 512M        Heap address: 0x00000000e0000000, size: 512 MB, Compressed
// ...
bool UnifiedGcParser::read_setup(std::string_view message, const GcTime& time) {
  if (take(message, "Using ") || take(message, "Initializing ")) {
    const Collector collector = collector_named(message);
    if (collector == Collector::Unknown) return false;
    log_.jvm_started();
    log_.clock_reads(time);
    log_.run().collector = collector;
    failed_id_ = last_pause_id_ = last_cycle_id_ = std::nullopt;
  } else if (take(message, "Heap Max Capacity: ") || take(message, "Max Capacity: ")) {
    log_.run().max_heap_mb = take_megabytes(message);
  } else if (std::string_view size = after(message, ", size: "); starts(message, "Heap address: ")) {
    log_.run().max_heap_mb = take_integer(size);
  } else {
    return false;
  }
  return true;
}

}  // namespace tmprof
