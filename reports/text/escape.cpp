#include "reports/text/escape.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>

#include "parsers/model/byte_search.h"

namespace tmprof {
namespace {

bool is_plain_ascii(std::string_view text) {
  return !any_byte(text, [](auto c) { return c < ' ' || c > '~'; });
}

bool is_unsafe(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
}

bool is_wide(char32_t c) {
  return (c >= 0x1100 && c <= 0x115f) || (c >= 0x2e80 && c <= 0xa4cf) || (c >= 0xac00 && c <= 0xd7a3) ||
         (c >= 0xf900 && c <= 0xfaff) || (c >= 0xff00 && c <= 0xff60) || c >= 0x1f300;
}

std::u32string decode(std::string_view text) { return utf8::utf8to32(utf8::replace_invalid(text)); }

}  // namespace

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string out;
  for (const char32_t c : decode(text)) {
    const auto code = static_cast<std::uint32_t>(c);
    if (c == '\n' || c == '\r' || c == '\t') {
      out += ' ';
    } else if (is_unsafe(c)) {
      out += code < 0x100 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    } else {
      utf8::append(c, out);
    }
  }
  return out;
}

void append_xml(std::string& out, std::string_view text) {
  const std::size_t ordinary = count_until(text, [](auto c) {
    return c < ' ' || c > '~' || c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
  });
  out += text.substr(0, ordinary);
  if (ordinary == text.size()) return;
  for (const char c : printable(text.substr(ordinary))) {
    switch (c) {
      case '&':
        out += "&amp;";
        break;
      case '<':
        out += "&lt;";
        break;
      case '>':
        out += "&gt;";
        break;
      case '"':
        out += "&quot;";
        break;
      case '\'':
        out += "&#39;";
        break;
      default:
        out += c;
    }
  }
}

std::string escape_xml(std::string_view text) {
  std::string out;
  append_xml(out, text);
  return out;
}

void append_json_string(std::string& out, std::string_view text) {
  const auto append = [&out](char32_t c) {
    if (c == '"' || c == '\\') {
      out += '\\';
      out += static_cast<char>(c);
    } else if (is_unsafe(c) || c == '<' || (c == '>' && out.back() == ']')) {
      out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(c));
    } else if (c < 0x80) {
      out += static_cast<char>(c);
    } else {
      utf8::append(c, out);
    }
  };
  out += '"';
  const auto is_special = [](auto c) {
    return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == ']';
  };
  if (!any_byte(text, is_special)) {
    out += text;
  } else if (is_plain_ascii(text)) {
    std::ranges::for_each(text, append);
  } else {
    std::ranges::for_each(decode(text), append);
  }
  out += '"';
}

std::size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  const std::u32string characters = decode(text);
  return characters.size() + std::ranges::count_if(characters, is_wide);
}

std::string shorten(std::string_view text, std::size_t columns) {
  if (display_width(text) <= columns) return std::string(text);
  if (is_plain_ascii(text)) return std::string(text.substr(0, std::max<std::size_t>(columns, 1) - 1)) + "…";
  std::string out;
  std::size_t used = 1;
  for (const char32_t c : decode(text)) {
    used += is_wide(c) ? 2 : 1;
    if (used > columns) break;
    utf8::append(c, out);
  }
  return out + "…";
}

std::string shorten_middle(std::string_view text, std::size_t columns) {
  if (display_width(text) <= columns) return std::string(text);
  const std::string start = shorten(text, columns / 3 + 1);
  const std::u32string characters = decode(text);
  auto first = characters.end();
  for (std::size_t used = display_width(start); (used += is_wide(first[-1]) ? 2 : 1) <= columns;) --first;
  return start + utf8::utf32to8(std::u32string(first, characters.end()));
}

std::string_view take_line(std::string_view& text, std::size_t columns) {
  std::size_t end = text.find(' ');
  for (std::size_t used = display_width(text.substr(0, end)); end != std::string_view::npos;) {
    const std::size_t next = text.find(' ', end + 1);
    used += display_width(text.substr(end, next - end));
    if (used > columns) break;
    end = next;
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace tmprof
