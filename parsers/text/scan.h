// Small steps of hand-written line grammars. Each `take` moves `text` on only if it succeeds.
// g++ returns an optional through memory, which stalls the processor. So these steps are always inlined, and
// the grammars of the commonest lines are marked `flatten`.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/text/search.h"

namespace tmprof::scan {

constexpr std::size_t npos = std::string_view::npos;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

inline bool contains(std::string_view text, std::string_view part) { return search(text, part) != npos; }
constexpr bool contains(std::string_view text, char c) { return text.find(c) != npos; }
constexpr bool starts_with_digit(std::string_view text) { return !text.empty() && is_digit(text.front()); }

constexpr std::string_view trim_left(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

// As trim_left, and sooner where blanks come in runs of any length.
inline std::string_view skip_padding(std::string_view text) {
  text.remove_prefix(count_until(text, [](auto c) { return c != ' ' && c != '\t' && c != '\r'; }));
  return text;
}

constexpr std::string_view trim_right(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) { return trim_left(trim_right(text)); }

// Only ASCII letters change.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(is_upper(c) ? c | 0x20 : c);
  return lower;
}

// What comes before the first `mark`, or all of `text`.
template <class Mark>
std::string_view before(std::string_view text, Mark mark) {
  return text.substr(0, search(text, mark));
}

// What follows the first `mark`; empty if there is none.
inline std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t at = search(text, mark);
  return at == npos ? std::string_view{} : text.substr(at + mark.size());
}

// Inlined so that comparing with a literal costs a few instructions, not a call.
[[gnu::always_inline]] constexpr bool starts(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() && __builtin_memcmp(text.data(), prefix.data(), prefix.size()) == 0;
}

[[gnu::always_inline]] constexpr bool ends(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() &&
         __builtin_memcmp(text.data() + text.size() - suffix.size(), suffix.data(), suffix.size()) == 0;
}

template <std::size_t N>
bool starts_with_any(std::string_view text, const std::array<std::string_view, N>& prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](std::string_view prefix) {
    return !text.empty() && text.front() == prefix.front() && starts(text, prefix);
  });
}

[[gnu::always_inline]] constexpr bool take(std::string_view& text, std::string_view prefix) {
  if (!starts(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

[[gnu::always_inline]] constexpr bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!ends(text, suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// The next line, without its LF or CRLF.
inline std::string_view take_line(std::string_view& text) {
  std::string_view line = before(text, '\n');
  text.remove_prefix(line.size() < text.size() ? line.size() + 1 : line.size());
  while (!line.empty() && line.back() == '\r') line.remove_suffix(1);
  return line;
}

// Decimal digits; fails on more than 19, which might overflow.
[[gnu::always_inline]] constexpr std::optional<std::uint64_t> take_integer(std::string_view& text) {
  std::uint64_t value = 0;
  std::size_t size = 0;
  for (; size < text.size() && is_digit(text[size]); ++size) value = value * 10 + (text[size] - '0');
  if (size == 0 || size > 19) return std::nullopt;
  text.remove_prefix(size);
  return value;
}

// Their values, and 255 for other bytes. In an address, a branch between letters and digits is a coin toss.
inline constexpr auto kHexDigits = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(UINT8_MAX);
  for (std::uint8_t i = 0; i < 16; ++i) values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
  return values;
}();

// Up to 16 hexadecimal digits, with or without `0x`.
[[gnu::always_inline]] constexpr std::optional<std::uint64_t> take_hex(std::string_view& text) {
  std::string_view rest = text;
  take(rest, "0x");
  std::uint64_t value = 0;
  std::size_t size = 0;
  for (; size < rest.size(); ++size) {
    const unsigned digit = kHexDigits[static_cast<unsigned char>(rest[size])];
    if (digit > 15) break;
    value = value * 16 + digit;
  }
  if (size == 0 || size > 16) return std::nullopt;
  text = rest.substr(size);
  return value;
}

// `12`, `12.5` or, as the JVM prints in many locales, `12,5`.
[[gnu::always_inline]] constexpr std::optional<double> take_decimal(std::string_view& text) {
  const auto whole = take_integer(text);
  if (!whole) return std::nullopt;
  auto value = static_cast<double>(*whole);
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || !is_digit(text[1])) return value;
  std::uint64_t fraction = 0, scale = 1;
  for (text.remove_prefix(1); starts_with_digit(text); text.remove_prefix(1)) {
    if (scale >= 1'000'000'000'000) continue;
    fraction = fraction * 10 + (text.front() - '0');
    scale *= 10;
  }
  return (value * static_cast<double>(scale) + static_cast<double>(fraction)) / static_cast<double>(scale);
}

}  // namespace tmprof::scan
