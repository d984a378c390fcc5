#include "parsers/envelopes/prefixes.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "parsers/envelopes/content.h"
#include "parsers/text/clock.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;
using Kind = Prefixes::Kind;

constexpr std::size_t kMostFields = 24, kMostShapes = 8, kLongestField = 512;

struct Token {
  Kind kind = Kind::Mark;
  std::string_view text;
  std::optional<Timestamp> time;
};

// Letters, digits, any of -./@_ and all that is not ASCII.
std::size_t word_size(std::string_view text) {
  return count_until(text, [](auto c) {
    return c < '-' || (c > '9' && c < '@') || (c > 'Z' && c < 'a' && c != '_') || (c > 'z' && c < 0x80);
  });
}

// The size of `[a [b]]` or `{a="b"}` at the front of `text`; 0 if it does not close.
std::size_t bracketed_size(std::string_view text) {
  const char open = text.front(), close = open == '[' ? ']' : '}';
  int depth = 0;
  for (std::size_t at = 0; at < std::min(text.size(), kLongestField); ++at) {
    depth += int{text[at] == open} - int{text[at] == close};
    if (depth == 0) return at + 1;
  }
  return 0;
}

// `text` is not empty, and begins with no blank.
Token take_token(std::string_view& text, int year) {
  const std::string_view whole = text;
  const char first = text.front();
  Token token;
  if (is_digit(first) || is_upper(first)) token.time = take_timestamp(text);
  if (is_upper(first) && !token.time) token.time = take_syslog_time(text, year);
  if (token.time || (is_digit(first) && take_time_of_day(text))) {
    token.kind = token.time && token.time->utc_offset_minutes ? Kind::ZonedTime : Kind::Time;
  } else if (const std::size_t word = word_size(text)) {
    token.kind = Kind::Word;
    text.remove_prefix(word);
  } else if (first == '>') {
    token.kind = Kind::Quote;
    while (take(text, ">") || take(text, " >")) continue;
  } else if (const std::size_t size = first == '[' || first == '{' ? bracketed_size(text) : 0) {
    token.kind = Kind::Bracketed;
    std::string_view within = text.substr(1, size - 2);
    token.time = take_timestamp(within);
    text.remove_prefix(size);
  } else {
    text.remove_prefix(1);
  }
  token.text = whole.substr(0, whole.size() - text.size());
  if (token.kind == Kind::Word && std::ranges::all_of(token.text, is_digit)) token.kind = Kind::Number;
  return token;
}

bool is_level_token(const Token& token) {
  return is_log_level(token.kind == Kind::Bracketed ? trim(token.text.substr(1, token.text.size() - 2))
                                                    : token.text);
}

// Gives the tokens before the line's content, or nothing if no content shows. A log heading may itself be a
// prefix, as when one program logs another's output.
std::optional<std::vector<Token>> tokens_before_content(std::string_view line) {
  constexpr int kLeapYear = 2000;
  std::vector<Token> tokens;
  std::optional<std::size_t> heading_at;
  for (std::string_view rest = line; !trim_left(rest).empty() && tokens.size() <= kMostFields;) {
    const Content content = content_at(rest);
    // In a logged message, JSON is the message's own, and so is a frame that is not indented.
    const bool is_quoted = content == Content::Json || (content == Content::Frame && starts(rest, " a"));
    if (heading_at && is_quoted) break;
    if (content == Content::LogHeading) heading_at = tokens.size();
    if (content != Content::LogHeading && content != Content::Unknown) return tokens;
    rest = trim_left(rest);
    // The frames of a trace on one line are not each other's prefix.
    if (starts(rest, "at ")) break;
    tokens.push_back(take_token(rest, kLeapYear));
  }
  if (!heading_at) return std::nullopt;
  tokens.resize(*heading_at);
  return tokens;
}

std::string without_digits(std::string_view word) {
  std::string text(word);
  std::erase_if(text, is_digit);
  return text;
}

Prefixes::Shape shape_of(std::span<const Token> tokens, bool keeps_words) {
  Prefixes::Shape shape;
  for (const Token& token : tokens) {
    const bool is_kept = token.kind == Kind::Mark || (keeps_words && token.kind == Kind::Word);
    shape.push_back({token.kind, is_kept ? without_digits(token.text) : ""});
  }
  return shape;
}

bool fits(const Token& token, const Prefixes::Field& field) {
  return token.kind == field.kind &&
         (field.text.empty() || field.text == token.text || field.text == without_digits(token.text));
}

bool names_a_manager(std::string_view text) {
  return (contains(text, "taskmanager") || contains(text, "jobmanager")) && !contains(text, "thread");
}

// The value of the first label in {app="flink", pod="tm-1"} that names a pod.
std::string_view pod_label(std::string_view labels) {
  return before(after(after(labels, "pod"), "=\""), '"');
}

// In a logger's prefix the words are those of threads and classes, so only one that says what it is counts.
std::string process_of(std::span<const Token> tokens) {
  const bool is_loggers = std::ranges::any_of(tokens, is_level_token);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view text = tokens[i].text;
    if (tokens[i].kind == Kind::Bracketed) {
      std::string_view within = text.substr(1, text.size() - 2);
      if (take(within, kPodMark)) return std::string(kPodMark).append(before(within, '/'));
      if (starts(text, "{") && !pod_label(within).empty())
        return std::string(kPodMark).append(pod_label(within));
      if (names_a_manager(within) && !contains(within, ' ')) return std::string(within);
    }
    const bool is_name = tokens[i].kind == Kind::Word && !is_loggers && text != "stdout" &&
                         text != "stderr" &&
                         (std::ranges::any_of(text, is_lower) || std::ranges::count(text, '.') == 3);
    if (!is_name) continue;
    // syslog's `host program[pid]:`. One host may run several programs.
    const bool has_program = i + 2 < tokens.size() && tokens[i + 1].kind == Kind::Word &&
                             (tokens[i + 2].kind == Kind::Bracketed || tokens[i + 2].text == ":");
    return has_program ? std::string(text).append("-").append(tokens[i + 1].text) : std::string(text);
  }
  return {};
}

void read_tags(std::span<const Token> tokens, LineTags& tags) {
  if (std::string process = process_of(tokens); !process.empty()) tags.process = std::move(process);
  const auto timed = std::ranges::find_if(tokens, [](const Token& token) { return token.time.has_value(); });
  if (timed != tokens.end()) tags.time = timed->time;
  // 2025-03-01T12:00:05.123456789+01:00 stdout P
  tags.continues =
      tokens.size() > 1 && tokens.back().text == "P" && starts(tokens[tokens.size() - 2].text, "std");
}

// Words alone could be the first words of any line.
bool is_distinctive(const Prefixes::Shape& shape) {
  return std::ranges::any_of(shape, [](const auto& field) {
    return field.kind != Kind::Word && field.kind != Kind::Number && field.kind != Kind::Mark;
  });
}

}  // namespace

bool has_prefix(std::string_view line) {
  if (starts(line, "\t")) return false;
  const auto tokens = tokens_before_content(line);
  return tokens && !tokens->empty();
}

bool Prefixes::learn(std::string_view text) {
  // A collector's prefix names other pods in other lines, so its words are left open. A logger's must keep
  // them, or it would fit every record of the log.
  std::map<Shape, std::size_t> open, worded;
  std::size_t lines = 0, bare = 0;
  while (!text.empty()) {
    const auto tokens = tokens_before_content(take_line(text));
    if (!tokens) continue;
    ++lines;
    if (tokens->empty()) {
      ++bare;
      continue;
    }
    ++worded[shape_of(*tokens, true)];
    if (std::ranges::none_of(*tokens, is_level_token)) ++open[shape_of(*tokens, false)];
  }
  std::erase_if(open, [&](const auto& entry) {
    return 4 * entry.second < lines || (bare > 0 && !is_distinctive(entry.first));
  });
  const std::size_t known = shapes_.size();
  for (const auto* votes : {&open, &worded}) {
    for (const auto& [shape, count] : *votes) {
      // One line may be chance, unless it is a quotation.
      const bool is_shared = count > 1 || shape == Shape{{Kind::Quote, ""}};
      if (is_shared && shapes_.size() < kMostShapes && std::ranges::find(shapes_, shape) == shapes_.end())
        shapes_.push_back(shape);
    }
  }
  std::ranges::stable_sort(shapes_, std::greater{}, &Shape::size);
  return shapes_.size() > known;
}

void Prefixes::take(std::string_view& line, LineTags& tags) const {
  if (shapes_.empty() || starts(line, "\t")) return;
  std::array<Token, kMostFields + 1> tokens;
  std::size_t count = 0;
  for (std::string_view rest = trim_left(line); !rest.empty() && count < shapes_.front().size();
       rest = trim_left(rest))
    tokens.at(count++) = take_token(rest, year_);
  for (const Shape& shape : shapes_) {
    const auto prefix = std::span(tokens).first(shape.size());
    if (shape.size() > count || !std::ranges::equal(prefix, shape, fits)) continue;
    std::string_view rest = line.substr(prefix.back().text.data() + prefix.back().text.size() - line.data());
    const bool is_delimited = prefix.back().kind == Kind::Mark || prefix.back().kind == Kind::Quote;
    if (!is_delimited && !rest.empty() && !is_blank(rest.front())) continue;
    // One blank parts the prefix from the line. More are the line's indentation.
    if (starts(rest, " ") || (!is_delimited && !rest.empty())) rest.remove_prefix(1);
    read_tags(prefix, tags);
    line = rest;
    return;
  }
}

}  // namespace tmprof
