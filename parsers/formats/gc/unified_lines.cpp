#include "parsers/formats/gc/unified_lines.h"

#include <bit>

#include "parsers/formats/gc/gc_text.h"
#include "parsers/text/clock.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

// [2025-03-01T12:00:05.123+0000][12.345s][info][gc,start    ] GC(3) Pause Young
std::string_view take_decorators(std::string_view& line) {
  std::size_t end = 0;
  if (starts(line, "[")) {
    // They end at the first `]` that no `[` follows. Most are passed sixteen bytes at a time.
    for (; end + sizeof(ByteVector) < line.size(); end += sizeof(ByteVector)) {
      const unsigned ends = bits_of((load_bytes(&line[end]) == ']') & (load_bytes(&line[end + 1]) != '['));
      if (ends == 0) continue;
      end += std::countr_zero(ends);
      break;
    }
    while (end < line.size() && (line[end] != ']' || starts(line.substr(end + 1), "["))) ++end;
    end = (end < line.size() ? end : line.rfind(']')) + 1;
  }
  const std::string_view decorators = line.substr(0, end);
  line = trim_left(line.substr(end));
  return decorators;
}

GcTime time_of(std::string_view decorators) {
  constexpr double kEarliestEpochMs = 1e12, kLatestEpochMs = 1e13;  // no JVM has been up for 31 years
  GcTime time;
  std::optional<double> nanoseconds;
  while (take(decorators, "[")) {
    if (const auto wall = starts_with_date(decorators) ? take_timestamp(decorators) : std::nullopt) {
      if (!time.wall) time.wall = wall;
    } else if (const auto number = take_decimal(decorators)) {
      if (starts(decorators, "s")) {
        time.uptime_s = *number;
      } else if (starts(decorators, "ns")) {
        nanoseconds = *number;  // uptimenanos follows timenanos, whose origin is arbitrary
      } else if (starts(decorators, "ms") && *number < kEarliestEpochMs) {
        time.uptime_s = *number / 1000;
      } else if (starts(decorators, "ms") && *number < kLatestEpochMs && !time.wall) {
        time.wall = Timestamp{static_cast<std::int64_t>(*number), 0};
      }
    } else if (time.uptime_s) {
      break;  // the level and the tags come last
    }
    decorators = after(decorators, "]");
  }
  if (!time.uptime_s && nanoseconds) time.uptime_s = *nanoseconds / 1e9;
  return time;
}

// `GC(12) `, and the generation that ZGC puts after it.
std::optional<std::uint64_t> take_collection_id(std::string_view& message) {
  std::string_view rest = message;
  const auto id = take(rest, "GC(") ? take_integer(rest) : std::nullopt;
  if (!id || !take(rest, ") ")) return std::nullopt;
  if (rest.size() > 3 && rest[1] == ':' && rest[2] == ' ') rest.remove_prefix(3);
  message = rest;
  return id;
}

// A pause's or a phase's first line has no duration, and its last says all that the first did.
bool is_kept_of_collection(std::string_view message) {
  if (starts(message, "Pause ")) return !ends(message, ")");
  if (starts(message, "Concurrent ") && ends(message, "ms")) return true;
  return tells_of_failed_evacuation(message) || is_zgc_cycle(message);
}

bool is_kept_outside_collections(std::string_view message) {
  return starts(message, "Safepoint \"") || starts(message, kStoppedTime) ||
         starts(message, "Entering safepoint") || starts(message, "Allocation Stall (") ||
         starts(message, "Relocation Stall (") || starts(message, "Using ") ||
         starts(message, "Heap Max Capacity: ") || starts(message, "Max Capacity: ") ||
         starts(message, "Heap address: ") || starts(message, "Initializing The Z");
}

// The first decorator is a time, or the last one names tags of the collector.
bool are_jvm_decorators(std::string_view decorators) {
  const std::string_view first = before(decorators, ']'), last = decorators.substr(decorators.rfind('[') + 1);
  if (starts(last, "gc,") || starts(last, "gc ") || last == "gc]" || starts(last, "safepoint")) return true;
  if (first.size() < 3 || !is_digit(first[1])) return false;
  return ends(trim_right(first), "s") || (first.size() == 29 && first[11] == 'T');
}

// Where a record begins that follows a print without a line end, or a prefix.
std::size_t find_record(std::string_view line) {
  std::size_t at = line.find("] GC(");
  if (at == npos) return npos;
  do {
    at = line.rfind('[', at);
  } while (at != npos && at > 0 && line[at - 1] == ']' && --at > 0);
  return at;
}

PauseKind kind_of_pause(std::string_view pause) {
  if (starts(pause, "Young (Mixed)") || starts(pause, "Mixed")) return PauseKind::Mixed;
  if (starts(pause, "Young") || starts(pause, "Initial Mark (")) return PauseKind::Young;
  if (starts(pause, "Full")) return PauseKind::Full;
  return starts(pause, "Degenerated") ? PauseKind::Degenerated : PauseKind::Phase;
}

// Young (Normal) (G1 Evacuation Pause) (Evacuation Failure) 24M->4M(256M) 5.123ms
// Mark Start (Major) 0.012ms
void read_pause(std::string_view rest, UnifiedRecord& record, SymbolWriter& symbols) {
  GcPause pause{.kind = kind_of_pause(rest)};
  std::string_view cause;
  while (!rest.empty() && !is_digit(rest.front())) {
    if (const auto note = take_parenthesised(rest); !note) {
      rest.remove_prefix(1);
    } else if (starts(*note, "Evacuation Failure")) {
      pause.evacuation_failed = true;
    } else {
      cause = *note;
    }
  }
  pause.heap = take_heap_change(rest);
  rest = trim_left(rest);
  take_parenthesised(rest);  // early builds of JDK 9: (0.120s, 0.125s)
  rest = trim_left(rest);
  const auto duration_ms = take_decimal(rest);
  if (!duration_ms || !starts(rest, "ms")) return;
  pause.duration_ms = *duration_ms;
  pause.start = earlier(record.time, *duration_ms);
  if (pause.kind < PauseKind::Degenerated) pause.cause = symbols.name(cause);
  record.pause = pause;
  record.is_for_remark = cause == "CMS Final Remark";
}

void add_record(std::string_view message, std::vector<UnifiedRecord>& records, SymbolWriter& symbols) {
  const std::string_view decorators = take_decorators(message);
  UnifiedRecord& record = records.emplace_back();
  record.time = time_of(decorators);
  record.collection = take_collection_id(message);
  record.message = message;
  record.decorated = !decorators.empty();
  if (!record.collection) {
    record.decorated_by_jvm = record.decorated && are_jvm_decorators(decorators);
  } else if (take(message, "Pause ")) {
    read_pause(message, record, symbols);
  }
}

// A Record's `line` is narrowed to where the record begins.
UnifiedLine classify(std::string_view& line) {
  std::string_view message = line;
  const std::string_view decorators = take_decorators(message);
  if (take_collection_id(message))
    return is_kept_of_collection(message) ? UnifiedLine::Record : UnifiedLine::Detail;
  const bool decorated = !decorators.empty() && are_jvm_decorators(decorators);
  // Undecorated, the stopped time is as likely to be a legacy log's.
  if (is_kept_outside_collections(message) && (decorated || !starts(message, kStoppedTime))) {
    return UnifiedLine::Record;
  }
  if (const std::size_t start = find_record(line); start != npos && start > 0) {
    line.remove_prefix(start);
    return UnifiedLine::Record;
  }
  return decorated ? UnifiedLine::Detail : UnifiedLine::No;
}

}  // namespace

bool tells_of_failed_evacuation(std::string_view message) {
  return starts(message, "To-space exhausted") || starts(message, "Promotion failed") ||
         starts(message, "Concurrent mode failure");
}

bool is_zgc_cycle(std::string_view message) {
  return starts(message, "Garbage Collection (") || starts(message, "Major Collection (") ||
         starts(message, "Minor Collection (");
}

[[gnu::flatten]] UnifiedLine lex_unified_line(std::string_view& line, std::vector<UnifiedRecord>& records,
                                              SymbolWriter& symbols) {
  const UnifiedLine kind = classify(line);
  if (kind == UnifiedLine::Record) add_record(line, records, symbols);
  return kind;
}

}  // namespace tmprof
