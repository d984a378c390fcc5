#include "parsers/formats/dumps/dump_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "parsers/model/limits.h"
#include "parsers/text/clock.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

constexpr std::string_view kBanner = "Full thread dump";

// jstack's `2025-03-01 12:00:05`, perhaps behind a prefix, or dump_to_file's `2025-03-01T12:00:05.123456Z`.
std::optional<Timestamp> parse_date_line(std::string_view text) {
  constexpr std::size_t kSize = 19;
  if (text.size() > kSize && is_digit(text.back()) && text[text.size() - 3] == ':') {
    text.remove_prefix(text.size() - kSize);
  }
  // Every stamped line of a legacy GC log comes by here, and reading its stamp would be wasted.
  const auto time = ends(text, "]") ? std::nullopt : take_timestamp(text);
  return text.empty() ? time : std::nullopt;
}

// The frames under such a line are not a thread's.
bool begins_an_exception(std::string_view text) {
  return contains(text, "Exception") || contains(text, "Error") || contains(text, "Throwable") ||
         starts(text, "Caused by:");
}

bool is_dump_furniture(std::string_view text) {
  return starts(text, "0x") || text == "}" || starts(text, "Threads class SMR") ||
         starts(text, "_java_thread_list") || starts(text, "_to_delete_list") || starts(text, "=====") ||
         starts(text, "No deadlocks found");
}

// What `kill -3` prints after the threads.
bool is_heap_summary(std::string_view text) {
  return text == "Heap" || contains(text, " used") || starts(text, "region size");
}

}  // namespace

std::size_t find_prefixed_dump_line(std::string_view line) {
  if (const std::size_t quote = line.find('"'); quote != npos) {
    const auto header = parse_thread_header(line.substr(quote));
    const bool sure = header && (header->address != 0 || header->style == DumpStyle::VisualVm ||
                                 (header->java_id != 0 && header->state != ThreadState::Unknown));
    if (sure) return quote;
  }
  return ends(line, "):") ? line.find(kBanner) : npos;
}

bool ends_inside_dump_line(std::string_view text) {
  const std::string_view line = text.substr(text.rfind('\n') + 1), words = trim(line);
  if (words.empty() || starts(words, "\"")) return !line.empty();
  const bool may_be_whole = ends(words, ")") || words == "..." || words == "- None" || contains(words, '@');
  return (starts(words, "at ") && !contains(words, ')')) || (is_blank(line.front()) && !may_be_whole);
}

void DumpParser::finish(bool in_mid_line) {
  is_cut_ = in_mid_line && entry_.is_open() && !entry_is_closed_ && dump_.thread_count() > 1;
  end_dump();
}

void DumpParser::begin_dump() {
  end_dump();
  section_ = Section::Threads;
  first_line_ = line_number_;
  time_ = last_date_ ? std::exchange(last_date_, std::nullopt) : line_time_;
}

void DumpParser::end_dump() {
  if (section_ == Section::Outside) return;
  const bool is_short = is_cut_ || (has_banner_ && has_addresses_ && !has_trailer_);
  if (is_short) {
    out_.warn_of_damage(
        fmt::format("the thread dump at line {} is cut short; threads may be missing", first_line_));
    if (entry_.is_open() && !entry_is_closed_ && dump_.frame_count() > 0) dump_.thread().cut = true;
  }
  entry_.end();
  if (is_cut_) dump_.drop_thread();
  if (has_banner_ || !dump_.empty() || dump_.has_reported_waits()) {
    if (!source_) source_ = out_.add_source(SourceKind::ThreadDump, format_name(style_));
    ThreadDump dump = dump_.finish(*source_);
    dump.time = time_;
    // Even an idle JVM has more threads than this.
    constexpr std::size_t kFewestThreads = 5;
    dump.partial = is_short || !has_own_entries_ || (!has_banner_ && dump.threads.size() < kFewestThreads);
    if (uptime_s_ >= 0) dump.uptime_s = uptime_s_;
    out_.add(std::move(dump));
  }
  section_ = Section::Outside;
  has_banner_ = has_trailer_ = has_addresses_ = has_own_entries_ = false;
  uptime_s_ = -1;
  thread_ids_ = {};
}

void DumpParser::note_header(const ThreadHeader& header) {
  const std::uint64_t id = header.address != 0 ? header.address : std::max(header.java_id, header.os_id);
  const bool ended = section_ == Section::Outside || has_trailer_;
  const bool repeats = !has_banner_ && id != 0 && thread_ids_.contains(id);
  if (ended || repeats) begin_dump();
  if (!has_banner_) thread_ids_.insert(id);
  if (id != 0) style_ = header.style;
  section_ = Section::Threads;
  has_own_entries_ = true;
  has_addresses_ = has_addresses_ || (header.address != 0 && header.os_id != 0);
  uptime_s_ = std::max(uptime_s_, header.elapsed_s);
}

void DumpParser::begin_thread(const ThreadHeader& header) {
  note_header(header);
  entry_.begin(header);
  entry_is_closed_ = false;
}

void DumpParser::read_whole(const Line& line, const WholeThread& thread) {
  line_number_ = line.number;
  line_time_ = line.time;
  unfinished_header_.clear();
  foreign_lines_ = 0;
  note_header(thread.header);
  entry_.end();
  dump_.add_thread(thread.dumped);
}

bool DumpParser::read_landmark(std::string_view text) {
  if (starts(text, kBanner)) {
    begin_dump();
    has_banner_ = true;
    out_.count_record();
  } else if (starts(text, "Deadlock Detection:")) {
    begin_dump();  // jstack -F and jhsdb put this section first
  } else if (starts(text, "Found one Java-level deadlock")) {
    if (section_ == Section::Outside) begin_dump();
    entry_.end();
    section_ = Section::DeadlockWaits;
  } else if (section_ == Section::Outside) {
    return false;
  } else if (starts(text, "JNI global ref")) {
    entry_.end();
    has_trailer_ = true;
    section_ = Section::AfterThreads;
  } else if (starts(text, "Java stack information for the threads listed above")) {
    section_ = Section::DeadlockStacks;
  } else if (starts(text, "Found ") && contains(text, " deadlock")) {
    entry_.end();
    section_ = Section::AfterThreads;
  } else {
    return is_dump_furniture(text) || (has_trailer_ && foreign_lines_ == 0 && is_heap_summary(text));
  }
  return true;
}

// "Map (1/2)#0":
//   waiting to lock monitor 0x00007f3c (object 0x00000000e1a2b3c8, a java.lang.Object),
//   which is held by "Sink (1/2)#0"
bool DumpParser::read_deadlock_line(std::string_view text) {
  if (starts(text, "\"") && ends(text, "\":") && text.size() > 2) {
    waiter_ = text.substr(1, text.size() - 3);
    // Where only this section was pasted, its stacks are the dump.
    if (section_ == Section::DeadlockStacks && !has_own_entries_) entry_.begin({.name = waiter_});
    return true;
  }
  if (std::string_view owner = after(text, "which is held by \""); take_suffix(owner, "\"")) {
    dump_.reported_wait(waiter_, owner, std::exchange(awaited_class_, {}));
    return true;
  }
  // waiting for ownable synchronizer 0x00000000e1a2b3c8, (a java.util.concurrent.locks.ReentrantLock$Sync),
  if (starts(text, "waiting "))
    awaited_class_ = before(after(text, contains(text, "(a ") ? "(a " : ", a "), ')');
  return starts(text, "waiting ") || starts(text, "in JNI") || (!entry_.is_open() && starts(text, "- "));
}

// A header that is only a quoted name, or whose name holds line breaks.
bool DumpParser::read_unfinished_header(std::string_view text) {
  std::string header_text = std::exchange(unfinished_header_, {});
  if (starts(text, "java.lang.Thread.State: ") && header_text.size() > 1 && header_text.back() == '"') {
    begin_thread({.name = std::string_view(header_text).substr(1, header_text.size() - 2)});
    return entry_.read(text);
  }
  if (starts(text, "\"") || header_text.size() > limits::kNameBytes) return false;
  header_text.append("\n").append(text);
  const auto header = contains(text, '"') ? parse_thread_header(header_text) : std::nullopt;
  if (header) begin_thread(*header);
  if (!header && foreign_lines_ < kMaxForeignLines) unfinished_header_ = std::move(header_text);
  return header.has_value();
}

void DumpParser::note_foreign(std::string_view text) {
  if (foreign_lines_ < kMaxForeignLines) ++foreign_lines_;
  if (entry_.is_open() && (foreign_lines_ == kMaxForeignLines || begins_an_exception(text))) entry_.end();
  if (foreign_lines_ == kMaxForeignLines) {
    last_date_.reset();
    if (section_ > Section::AfterThreads) section_ = Section::AfterThreads;
  }
}

bool DumpParser::read_text(std::string_view text) {
  if (!unfinished_header_.empty() && read_unfinished_header(text)) return true;
  if (section_ >= Section::DeadlockWaits && read_deadlock_line(text)) return true;
  if (entry_.is_open() && entry_.read(text)) return true;
  if (const auto header = parse_thread_header(text)) {
    begin_thread(*header);
    return true;
  }
  if (read_landmark(text)) return true;
  // The cycle of a deadlock, pasted without its title.
  if (section_ == Section::Outside && !last_name_.empty() &&
      (starts(text, "waiting to lock monitor ") || starts(text, "waiting for ownable synchronizer "))) {
    begin_dump();
    section_ = Section::DeadlockWaits;
    waiter_ = std::exchange(last_name_, {});
    return read_deadlock_line(text);
  }
  if (const auto date = parse_date_line(text)) {
    last_date_ = date;
    foreign_lines_ = 0;
    return starts_with_date(text) && text.size() < 32;
  }
  if (starts(text, "\"")) {
    unfinished_header_ = text;
    if (text.size() > 2 && ends(text, "\":")) last_name_ = text.substr(1, text.size() - 3);
    foreign_lines_ = 0;
  }
  return false;
}

bool DumpParser::read(const Line& line) {
  line_number_ = line.number;
  line_time_ = line.time;
  const std::string_view text = trim(line.text);
  entry_is_closed_ = line.text.empty() || (entry_is_closed_ && !starts(text, "\""));
  if (text.empty()) return entry_.is_open();
  const bool taken = read_text(text);
  if (!taken) {
    note_foreign(text);
    return false;
  }
  foreign_lines_ = 0;
  return true;
}

bool DumpParser::read_prefixed(const Line& line, std::size_t start) {
  // The end of a name with line breaks may hold a quote of its own.
  if (!unfinished_header_.empty() && foreign_lines_ < 3 && read(line)) return true;
  std::string_view heading = line.text;
  return read({line.text.substr(start), line.number, line.time ? line.time : take_timestamp(heading)});
}

}  // namespace tmprof
