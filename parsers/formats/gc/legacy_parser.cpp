#include "parsers/formats/gc/legacy_parser.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "parsers/formats/gc/gc_text.h"
#include "parsers/text/clock.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

// Lines of -XX:+PrintHeapAtGC, PrintTenuringDistribution and the like, so that they do not count as unread.
bool is_known_aside(std::string_view line) {
  constexpr std::array<std::string_view, 26> kStarts{"Desired survivor",
                                                     "- age ",
                                                     "Heap",
                                                     "{Heap",
                                                     "}",
                                                     "Memory: ",
                                                     "garbage-first",
                                                     "region size",
                                                     "Metaspace",
                                                     "class space",
                                                     "eden space",
                                                     "from space",
                                                     "to   space",
                                                     "object space",
                                                     "the space",
                                                     "PSYoungGen",
                                                     "ParOldGen",
                                                     "PSPermGen",
                                                     "par new gen",
                                                     "def new gen",
                                                     "tenured gen",
                                                     "concurrent mark-sweep",
                                                     "Adaptive",
                                                     "PSAdaptive",
                                                     "[Times:",
                                                     "avg_survived"};
  return starts_with_any(trim_left(line), kStarts) || contains(line, "Application time: ") ||
         contains(line, ": [G1Ergonomics");
}

}  // namespace

void LegacyGcParser::collector_is(Collector collector) {
  Collector& known = log_.run().collector;
  // CMS may use Serial's young generation.
  if (known == Collector::Unknown || (known == Collector::Serial && collector == Collector::Cms))
    known = collector;
}

// Returns whether the record is this log's.
bool LegacyGcParser::add(const LegacyRecord& record) {
  const GcPause& pause = record.pause;
  if (record.kind == LegacyRecord::Cleanup) {
    if (log_.is_log() && pause.heap) log_.add(GcCycle{pause.start, *pause.heap});
    return log_.is_log();
  }
  log_.clock_reads(pause.start);
  collector_is(record.collector);
  if (record.kind == LegacyRecord::Pause) {
    log_.add(pause);
    log_.clock_reads(earlier(pause.start, -pause.duration_ms));
  }
  return true;
}

bool LegacyGcParser::read_brackets(const Line& line, const LegacyRecord* alone) {
  if (alone != nullptr && !brackets_.open_since()) return add(*alone);
  bool taken = brackets_.read(line.text, line.number, out_.symbols());
  for (const LegacyRecord& record : brackets_.records()) taken = add(record) || taken;
  return taken;
}

// A file may begin inside a pause:
// : 235968K->26176K(235968K), 0.2158190 secs] 803844K->672030K(1022400K), 0.2159422 secs]
bool LegacyGcParser::read_pause_without_start(std::string_view line) {
  constexpr std::array<std::string_view, 5> kStarts{": ", ", ", "(concurrent mode", "(to-space",
                                                    "[PSYoungGen"};
  line = trim_left(line);
  std::string_view heap_first = line;
  if (!starts_with_any(line, kStarts) && !take_heap_change(heap_first)) return false;
  line = trim_right(before(line, "[Times:"));
  const std::size_t comma = line.rfind(", ");
  if (comma == npos || !ends(line, " secs]")) return false;
  // A bare duration in mid-log may as well be a concurrent phase's.
  if (!contains(line, "->") && log_.is_log()) return false;
  std::string_view duration = line.substr(comma);
  const auto duration_ms = take_duration(duration);
  if (!duration_ms) return false;
  GcPause pause{.duration_ms = *duration_ms};
  if (contains(line, "concurrent mode") || contains(line, "[Tenured") || contains(line, "[CMS") ||
      contains(line, "OldGen")) {
    pause.kind = PauseKind::Full;
  }
  return add({.pause = pause});
}

//    [Eden: 10.0M(3072.0M)->0.0B(3070.0M) Survivors: 0.0B->2048.0K Heap: 806.8M(5120.0M)->798.6M(5120.0M)]
//    [ 806M->798M(5120M)]
bool LegacyGcParser::read_heap_after_pause(std::string_view text) {
  std::vector<GcPause>& pauses = log_.run().pauses;
  text = trim_left(text);
  if (pauses.empty() || !take(text, "[")) return false;
  text = starts(text, "Eden:") ? after(text, "Heap: ") : trim_left(text);
  const auto heap = take_heap_change(text);
  if (heap && !pauses.back().heap) pauses.back().heap = heap;
  return heap.has_value();
}

bool LegacyGcParser::read_stopped_time(std::string_view line) {
  const std::size_t at = search(line, kStoppedTime);
  if (at == npos) return false;
  std::string_view rest = line.substr(at + kStoppedTime.size());
  const auto seconds = take_decimal(rest);
  if (!seconds || !starts(rest, " seconds")) return false;
  const GcTime time = stamps_at_end(line.substr(0, at));
  log_.clock_reads(time);
  log_.add_safepoint(time, *seconds * 1000, stopping_threads_ms(rest), {});
  return true;
}

// 2025-03-01 12:00:05 GC log file created /var/log/gc.log.1
// OpenJDK 64-Bit Server VM (25.412-b08) for linux-amd64 JRE (1.8.0_412-b08), built on ...
// CommandLine flags: -XX:InitialHeapSize=536870912 -XX:MaxHeapSize=536870912 -XX:+PrintGC -XX:+UseG1GC
bool LegacyGcParser::read_banner(std::string_view line) {
  if (starts_with_date(line) && starts(line.substr(19), " GC log file ")) {
    rotated_ = true;
  } else if ((starts(line, "OpenJDK ") || starts(line, "Java HotSpot")) && contains(line, " JRE (1.")) {
    brackets_.abandon_pause();
    if (!std::exchange(rotated_, false)) log_.jvm_started();
  } else if (starts(line, "CommandLine flags: -XX:")) {
    log_.clock_reads({});
    std::string_view size = after(line, "-XX:MaxHeapSize=");
    if (const auto bytes = take_decimal(size)) log_.run().max_heap_mb = *bytes / 1024 / 1024;
    if (contains(line, "+UseG1GC")) collector_is(Collector::G1);
    if (contains(line, "+UseConcMarkSweepGC")) collector_is(Collector::Cms);
    if (contains(line, "+UseParallel")) collector_is(Collector::Parallel);
    if (contains(line, "+UseSerialGC")) collector_is(Collector::Serial);
    if (contains(line, "+UseShenandoahGC")) collector_is(Collector::Shenandoah);
  } else {
    return false;
  }
  return true;
}

bool LegacyGcParser::read(const Line& line, const LegacyRecord* alone) {
  // PrintAdaptiveSizePolicy and PrintFLSStatistics put dozens of lines inside a pause, never thousands.
  constexpr std::uint64_t kLongestPause = 10'000;
  if (line.number - brackets_.open_since().value_or(line.number) > kLongestPause) brackets_.abandon_pause();
  if (line.text.empty()) return false;
  if (!brackets_.open_since() && (read_heap_after_pause(line.text) || read_pause_without_start(line.text)))
    return true;
  if (read_banner(line.text)) return true;
  const bool has_brackets = read_brackets(line, alone);
  return read_stopped_time(line.text) || has_brackets || (log_.is_log() && is_known_aside(line.text));
}

void LegacyGcParser::finish() {
  if (const auto line = brackets_.open_since(); line && log_.is_log()) {
    out_.warn(fmt::format("the GC log ends inside the pause at line {}, which is not counted", *line));
  }
  log_.finish();
}

}  // namespace tmprof
