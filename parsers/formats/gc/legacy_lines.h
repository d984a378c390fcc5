// The grammar of the lines of -verbose:gc and -XX:+PrintGCDetails.
//
// A pause is a bracket, `[GC ..., 0.01 secs]`, that holds brackets for its generations and phases. The JVM
// writes it piece by piece, so other options' lines, other threads and the job's prints may come anywhere
// inside.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "parsers/model/gc.h"
#include "parsers/output/symbol_writer.h"

namespace tmprof {

// Whether this is one of the indented lines under a G1 pause from which nothing is kept. Needs no context.
// `line` is without its indentation.
bool is_legacy_gc_detail(std::string_view line, bool indented);

// The stamps that `text` ends with: `2025-03-01T12:00:05.123+0000: 12.345: #7: `. Two threads may double
// them.
GcTime stamps_at_end(std::string_view text);

// `, 0.0123 secs]`, or Shenandoah's `, 12.3 ms]`; in milliseconds.
std::optional<double> take_duration(std::string_view& text);

struct LegacyRecord {
  enum Kind : std::uint8_t {
    Pause,
    Phase,    // a concurrent one's start or end
    Cleanup,  // Shenandoah's concurrent one
  };

  Kind kind = Pause;
  Collector collector = Collector::Unknown;
  GcPause pause;  // of the other kinds, only `start` and a cleanup's `heap`
};

// Follows the brackets from line to line.
class BracketReader {
 public:
  // Returns whether the line holds a part of a pause or a phase. `records` then has those that it completes.
  bool read(std::string_view line, std::uint64_t number, SymbolWriter& symbols);
  std::span<const LegacyRecord> records() const { return records_; }
  // The one record that a stamped line holds if no pause is open before it, or null. Any thread may do this.
  const LegacyRecord* read_alone(std::string_view line, SymbolWriter& symbols);

  // The line on which the open pause began.
  std::optional<std::uint64_t> open_since() const {
    return open_ ? std::optional(open_->line) : std::nullopt;
  }
  void abandon_pause() { open_.reset(); }

 private:
  struct OpenPause {
    GcPause pause;
    std::uint64_t line = 0;
    Collector collector = Collector::Unknown;
    int depth = 1;           // of the open brackets that will end in a duration
    bool is_remark = false;  // and so may hold a scavenge
    bool holds_pause = false;
    bool named = false;  // its kind is stated, not assumed
  };

  void read_bracket(std::string_view line, std::string_view& rest);
  void read_pause_start(std::string_view stamps, std::string_view& rest);
  void read_inner_bracket(OpenPause& open, std::string_view& rest, bool stamped);
  void read_inside_pause(OpenPause& open, std::string_view& rest);
  void close_pause(const OpenPause& open, double duration_ms);

  std::optional<OpenPause> open_;
  std::vector<LegacyRecord> records_;
  // Of the line that is being read.
  SymbolWriter* symbols_ = nullptr;
  std::uint64_t line_number_ = 0;
  bool took_line_ = false;
};

}  // namespace tmprof
