#include "parsers/formats/gc/legacy_lines.h"

#include <algorithm>
#include <array>

#include "parsers/formats/gc/gc_text.h"
#include "parsers/text/clock.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

// Whether a bracket that follows `text` is the JVM's own, since a stamp stands before it.
bool ends_in_stamp(std::string_view text) {
  return take_suffix(text, ": ") && !text.empty() && is_digit(text.back());
}

// `text` follows a `[`. `[GC concurrent-mark-start]`, `[GC Worker Other` and `[GC ref-proc` are no pauses.
bool is_pause_label(std::string_view text, bool stamped) {
  if (starts(text, "Full GC")) return true;
  if (take(text, "Pause ")) return !ends(text, ", start]");              // Shenandoah
  if (take(text, "ParNew ")) return take_heap_change(text).has_value();  // JDK 6 without details
  if (!take(text, "GC")) return false;
  text = trim_left(text);
  constexpr std::array<std::string_view, 4> kOthers{"concurrent-", "ref-proc", "Worker ", "Termination"};
  if (stamped) return !starts_with_any(text, kOthers);
  constexpr std::array<std::string_view, 11> kSequels{
      "(", "[", "--", "#", "pause", "remark", "cleanup", "Adaptive", "Before", "{Heap", "TLAB"};
  return text.empty() || is_digit(text.front()) || starts_with_any(text, kSequels);
}

// Moves past the `]` that closes a bracket which is already open. Fails if it is not on this line.
bool skip_bracket(std::string_view& text) {
  constexpr std::size_t kLongest = 2048;  // keeps a line of open brackets from taking quadratic time
  int depth = 1;
  for (std::size_t i = 0; i < std::min(text.size(), kLongest); ++i) {
    if (text[i] == '[') ++depth;
    if (text[i] == ']' && --depth == 0) {
      text.remove_prefix(i + 1);
      return true;
    }
  }
  return false;
}

}  // namespace

GcTime stamps_at_end(std::string_view text) {
  constexpr std::size_t kDateSize = 28;
  GcTime time;
  for (int stamps = 0; stamps < 5 && !time.wall && take_suffix(text, ": "); ++stamps) {
    if (std::string_view date = text.substr(text.size() - std::min(text.size(), kDateSize));
        starts_with_date(date)) {
      time.wall = take_timestamp(date);
      break;
    }
    std::size_t start = text.size();
    while (start > 0 && (is_digit(text[start - 1]) || text[start - 1] == '.' || text[start - 1] == ','))
      --start;
    std::string_view number = text.substr(start);
    text = text.substr(0, start);
    if (!take_suffix(text, "#") && number.size() > 4 && !time.uptime_s) time.uptime_s = take_decimal(number);
  }
  return time;
}

std::optional<double> take_duration(std::string_view& text) {
  std::string_view rest = text;
  const auto number = take(rest, ", ") ? take_decimal(rest) : std::nullopt;
  if (!number) return std::nullopt;
  const bool in_seconds = take(rest, " secs]");
  if (!in_seconds && !take(rest, " ms]")) return std::nullopt;
  text = rest;
  return in_seconds ? *number * 1000 : *number;
}

bool is_legacy_gc_detail(std::string_view line, bool indented) {
  line = trim_right(line);
  if (line.size() < 3 || line[0] != '[' || !is_upper(line[1]) || line.back() != ']') return false;
  if (ends(line, " secs]")) return starts(line, "[Times: ") && line.find(']') == line.size() - 1;
  if (indented) return !starts(line, "[Eden:");
  // A paste may have lost the indentation. Shenandoah's pauses end in ` ms]` too.
  return (ends(line, " ms]") && !contains(line, ", ")) || contains(line, "(ms):");
}

// [GC pause (G1 Evacuation Pause) (young)        [Full GC (System.gc())        [GC remark        [Pause Init
// Mark
void BracketReader::read_pause_start(std::string_view stamps, std::string_view& rest) {
  if (open_ && open_->depth == 1 && (open_->line == line_number_ || open_->is_remark)) {
    if (starts(rest, "Full")) open_->pause.kind = PauseKind::Full;
    open_->is_remark = false;
    open_->holds_pause = true;
    ++open_->depth;
    return;
  }
  // One that is still open was abandoned, and has no duration.
  OpenPause& open = open_.emplace(OpenPause{.pause = {.start = stamps_at_end(stamps)}, .line = line_number_});
  open.named = true;
  if (take(rest, "Full GC") || take(rest, "Pause Full")) {
    open.pause.kind = PauseKind::Full;
  } else if (take(rest, "Pause ")) {
    open.pause.kind = starts(rest, "Degenerated") ? PauseKind::Degenerated : PauseKind::Phase;
    open.collector = Collector::Shenandoah;
  } else if (take(rest, "GC pause")) {
    open.collector = Collector::G1;
  } else if (take(rest, "GC remark") || take(rest, "GC cleanup")) {
    open.pause.kind = PauseKind::Phase;
    open.collector = Collector::G1;
  } else {
    take(rest, "GC");
    open.named = false;
  }
  std::string_view text = trim_left(rest);
  const auto cause = take_parenthesised(text);
  if (!cause || cause->empty() || !is_upper(cause->front())) return;  // (young) is not a cause
  open.pause.cause = symbols_->name(*cause);
  open.is_remark = *cause == "CMS Final Remark";
  if (open.is_remark || *cause == "CMS Initial Mark") {
    open.pause.kind = PauseKind::Phase;
    open.collector = Collector::Cms;
  }
  rest = text;
}

void BracketReader::read_inner_bracket(OpenPause& open, std::string_view& rest, bool stamped) {
  const bool is_cms =
      (starts(rest, "CMS") && !starts(rest, "CMS-") && !starts(rest, "CMS Perm")) || starts(rest, "ASCMS");
  const bool is_old = is_cms || starts(rest, "Tenured");
  const bool is_par_new = starts(rest, "ParNew") || starts(rest, "ASParNew");
  if (is_old || is_par_new || starts(rest, "DefNew")) {
    if (is_old) open.pause.kind = PauseKind::Full;
    if (open.collector != Collector::Cms)
      open.collector = is_cms || is_par_new ? Collector::Cms : Collector::Serial;
    open.named = true;
    ++open.depth;
    return;
  }
  if (starts(rest, "PSYoungGen")) open.collector = Collector::Parallel;
  const bool is_remark = starts(rest, "YG occupancy");
  if ((is_remark || starts(rest, "1 CMS-")) && open.pause.kind != PauseKind::Full) {
    open.pause.kind = PauseKind::Phase;
    open.collector = Collector::Cms;
    open.is_remark = is_remark;
  }
  constexpr std::array<std::string_view, 16> kTimedPhases{
      "Class Histogram", "Rescan",         "weak refs",      "class unloading",
      "scrub ",          "GC ref-proc",    "Unloading",      "Finalize Mark",
      "SoftReference",   "WeakReference",  "FinalReference", "PhantomReference",
      "JNI Weak",        "GC concurrent-", "grey object",    "root rescan"};
  const bool is_timed = stamped || starts_with_any(rest, kTimedPhases);
  if (!skip_bracket(rest) && is_timed) ++open.depth;
}

// `rest` follows a `[` in `line`.
void BracketReader::read_bracket(std::string_view line, std::string_view& rest) {
  const std::string_view stamps = line.substr(0, line.size() - rest.size() - 1);
  if (is_pause_label(rest, ends_in_stamp(stamps))) {
    read_pause_start(stamps, rest);
    took_line_ = true;
  } else if (open_) {
    read_inner_bracket(*open_, rest, ends_in_stamp(stamps));
  } else if (starts(rest, "GC concurrent-") || starts(rest, "CMS-concurrent-")) {
    records_.push_back(
        {LegacyRecord::Phase, starts(rest, "GC") ? Collector::G1 : Collector::Cms, {stamps_at_end(stamps)}});
    took_line_ = true;
  } else if (take(rest, "Concurrent cleanup")) {
    rest = trim_left(rest);
    records_.push_back({.kind = LegacyRecord::Cleanup,
                        .pause = {.start = stamps_at_end(stamps), .heap = take_heap_change(rest)}});
  }
}

// Reads one piece of the text between brackets.
void BracketReader::read_inside_pause(OpenPause& open, std::string_view& rest) {
  if (const auto duration_ms = take_duration(rest)) {
    took_line_ = true;
    // The CPU times follow the whole pause, whatever brackets were miscounted on the way.
    if (--open.depth == 0 || (starts(rest, " [Times:") && !open.holds_pause)) close_pause(open, *duration_ms);
  } else if (is_digit(rest.front())) {
    const auto heap = take_heap_change(rest);
    if (heap && open.depth == 1) open.pause.heap = heap;
    while (!heap && starts_with_digit(rest)) rest.remove_prefix(1);
  } else if (take(rest, "(mixed)") || take(rest, "(partial)")) {
    open.pause.kind = PauseKind::Mixed;
  } else if (take(rest, "(to-space") || take(rest, "(promotion failed") ||
             take(rest, "(concurrent mode failure") || (open.line == line_number_ && take(rest, "--"))) {
    open.pause.evacuation_failed = true;
  } else {
    rest.remove_prefix(1);
    rest.remove_prefix(count_until(
        rest, [](auto c) { return (c >= '0' && c <= '9') || c == ',' || c == '(' || c == '-' || c == '['; }));
  }
}

void BracketReader::close_pause(const OpenPause& open, double duration_ms) {
  GcPause pause = open.pause;
  pause.duration_ms = duration_ms;
  // Without details, CMS's own pauses are `[GC 1024K(4096K), 0.01 secs]`: they free nothing.
  if (!open.named && !pause.heap && pause.kind == PauseKind::Young) pause.kind = PauseKind::Phase;
  records_.push_back({LegacyRecord::Pause, open.collector, pause});
  open_.reset();
}

[[gnu::flatten]] bool BracketReader::read(std::string_view line, std::uint64_t number,
                                          SymbolWriter& symbols) {
  line_number_ = number;
  symbols_ = &symbols;
  records_.clear();
  took_line_ = false;
  // The JVM's longest lines have a few dozen. Each may cost a search for its end.
  int brackets_left = 500;
  for (std::string_view rest = line; !rest.empty() && brackets_left > 0;) {
    if (!open_) rest.remove_prefix(before(rest, '[').size());
    if (take(rest, "[")) {
      read_bracket(line, rest);
      --brackets_left;
    } else if (open_) {
      read_inside_pause(*open_, rest);
    }
  }
  return took_line_;
}

const LegacyRecord* BracketReader::read_alone(std::string_view line, SymbolWriter& symbols) {
  if (!starts_with_digit(line) || !contains(line, ": [")) return nullptr;
  abandon_pause();
  read(line, 0, symbols);
  return !open_ && records_.size() == 1 && records_[0].kind != LegacyRecord::Cleanup ? records_.data()
                                                                                     : nullptr;
}

}  // namespace tmprof
