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

}  // namespace tmprof
