#include "parsers/formats/logs/log_heading.h"

#include <algorithm>

#include "parsers/text/clock.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

bool is_separator(std::string_view word) {
  return word == "-" || word == "|" || word == ":" || word == "---";
}

// Takes `[Calc[7] -> Sink (1/2)#0]` and gives what is within.
std::optional<std::string_view> take_group(std::string_view& text) {
  const char open = text.front(), close = open == '[' ? ']' : ')';
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += int{text[at] == open} - int{text[at] == close};
    if (depth > 0) continue;
    const std::string_view within = trim(text.substr(1, at - 1));
    text.remove_prefix(at + 1);
    return within;
  }
  return std::nullopt;
}

bool take_time(std::string_view& text, LogHeading& heading) {
  heading.time = take_timestamp(text);
  return heading.time || take_time_of_day(text);
}

// org.apache.flink.runtime.taskmanager.Task    o.a.f.r.t.Task:1084
bool is_logger(std::string_view word) {
  return contains(word, '.') && is_lower(word.front()) && std::ranges::any_of(word, is_upper) &&
         !ends(word, ".");
}

// The columns between the start of a line and its message.
class Columns {
 public:
  explicit Columns(std::string_view line) : rest_(line) {}

  std::optional<LogHeading> read() {
    constexpr int kMaxColumns = 12;
    for (int i = 0; i < kMaxColumns && take_column(); ++i) {
      if (i > 0 && !has_time_ && !has_level_) return std::nullopt;  // only a thread may come first
    }
    if (!has_level_ || (!has_time_ && heading_.logger.empty())) return std::nullopt;
    heading_.message = trim(rest_);
    return heading_;
  }

 private:
  void note(std::string_view column) {
    if (const auto level = level_named(column)) {
      heading_.level = *level;
      has_level_ = true;
    } else if (!has_time_ && take_time(column, heading_)) {
      has_time_ = true;
    } else if (heading_.logger.empty() && is_logger(column) && !contains(column, ' ')) {
      heading_.logger = before(column, ':');
    }
  }

  // Returns false where the message begins.
  bool take_column() {
    rest_ = trim_left(rest_);
    if (rest_.empty()) return false;
    if (rest_.front() == '[' || rest_.front() == '(') {
      const auto within = take_group(rest_);
      if (within) note(*within);
      return within.has_value();
    }
    if (!has_time_ && take_time(rest_, heading_)) return has_time_ = true;
    const std::string_view word = before(rest_, ' '), following = trim_left(rest_.substr(word.size()));
    const bool complete = has_level_ && !heading_.logger.empty();
    if (is_separator(word)) {
      rest_ = following;
      return !complete;
    }
    // A plain word is a column only if a separator or a bracket follows: a process id, a thread, a class.
    const bool is_column = !has_level_ || level_named(word) || (heading_.logger.empty() && is_logger(word)) ||
                           starts(following, "- ") || starts(following, "| ") || starts(following, "--- ") ||
                           starts(following, "[] ");
    if (!is_column) return false;
    note(word);
    rest_ = following;
    return !(has_level_ && ends(word, ":"));
  }

  std::string_view rest_;
  LogHeading heading_;
  bool has_time_ = false, has_level_ = false;
};

// 2026-03-14 09:26:53,589 INFO  org.apache.flink.runtime.taskmanager.Task      [] - message
// Flink's own layout is that of nearly every large log, and takes a third of the time this way.
[[gnu::flatten]] std::optional<LogHeading> parse_default_layout(std::string_view line) {
  LogHeading heading{.time = take_timestamp(line)};
  if (!heading.time || !take(line, " ")) return std::nullopt;
  const std::string_view word = before(line, ' ');
  const auto level = level_named(word);
  line = trim_left(line.substr(word.size()));
  heading.logger = before(line, ' ');
  line = skip_padding(line.substr(heading.logger.size()));
  if (!level || !starts(heading.logger, "org.") || !take(line, "[] - ")) return std::nullopt;
  heading.level = *level;
  heading.message = trim(line);
  return heading;
}

}  // namespace

std::optional<LogLevel> level_named(std::string_view word) {
  if (word == "INFO" || word == "DEBUG" || word == "TRACE") return LogLevel::Info;
  if (word == "WARN" || word == "WARNING") return LogLevel::Warning;
  if (word == "ERROR" || word == "FATAL" || word == "SEVERE") return LogLevel::Error;
  return std::nullopt;
}

std::optional<LogHeading> parse_log_heading(std::string_view line) {
  constexpr std::string_view kFirstCharacters = "0123456789[IWEDTFJMASON";
  if (line.empty() || !contains(kFirstCharacters, line.front())) return std::nullopt;
  if (auto heading = parse_default_layout(line)) return heading;
  return Columns(line).read();
}

}  // namespace tmprof
