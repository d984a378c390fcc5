#include "parsers/text/tidy.h"

#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

// ESC [ 1;31 m
bool take_colour_code(std::string_view& text) {
  std::string_view rest = text;
  if (!take(rest, "\x1b[")) return false;
  while (starts_with_digit(rest) || starts(rest, ";")) rest.remove_prefix(1);
  if (!take(rest, "m") && !take(rest, "K")) return false;
  text = rest;
  return true;
}

}  // namespace

std::string_view tidy(std::span<char> text) {
  std::string_view rest(text.data(), text.size());
  if (!contains(rest, '\x1b') && !contains(rest, kNoBreakSpace)) return rest;
  std::size_t size = 0;
  bool in_indent = true, pasted = false;  // elsewhere, a no-break space may be part of a task's name
  while (!rest.empty()) {
    if (take_colour_code(rest)) continue;
    if ((in_indent || pasted) && take(rest, kNoBreakSpace)) {
      pasted = true;
      text[size++] = ' ';
      continue;
    }
    const char c = text[size++] = rest.front();
    rest.remove_prefix(1);
    in_indent = c == '\n' || (in_indent && is_blank(c));
    pasted = pasted && c != '\n';
  }
  return {text.data(), size};
}

bool is_decorated(std::string_view line) {
  constexpr std::size_t kSearched = 128;
  line = line.substr(0, kSearched);
  if (!any_byte(line, [](auto c) { return c == 0x1b || c == 0xC2; })) return false;
  return contains(line, '\x1b') || contains(line, kNoBreakSpace);
}

std::string plain_text(std::string_view line) {
  std::string plain;
  while (!line.empty()) {
    if (take(line, kNoBreakSpace)) {
      plain += ' ';
      continue;
    }
    if (!take(line, "\x1b")) {
      plain += line.front();
    } else if (starts(line, "[") || starts(line, "(")) {  // ESC[1;32m    ESC(B
      while (!line.empty() && !is_upper(line.front()) && !is_lower(line.front())) line.remove_prefix(1);
    }
    line.remove_prefix(line.empty() ? 0 : 1);
  }
  return plain;
}

}  // namespace tmprof
