#include "parsers/output/frame_spelling.h"

#include <algorithm>
#include <array>
#include <limits>

#include "parsers/text/scan.h"

namespace tmprof {
namespace {

using namespace scan;

// Removes `:123` from the end of `text`.
std::uint32_t take_line_number(std::string_view& text) {
  const std::size_t colon = !text.empty() && is_digit(text.back()) ? text.rfind(':') : npos;
  if (colon == npos) return 0;
  std::string_view digits = text.substr(colon + 1);
  const bool negative = take(digits, "-");  // native methods have line -2
  const auto number = take_integer(digits);
  if (!number || !digits.empty()) return 0;
  text = text.substr(0, colon);
  return negative || *number > std::numeric_limits<std::uint32_t>::max() ? 0 : *number;
}

// app//a.B.c    java.base@17.0.2/java.lang.Thread.run    but not a.B$$Lambda/0x1.run or java/lang/Thread.run
std::string_view without_module(std::string_view name) {
  std::size_t slash = name.rfind('/');
  while (slash != npos && slash > 0 && starts_with_digit(name.substr(slash + 1))) {
    slash = name.rfind('/', slash - 1);
  }
  if (slash == npos) return name;
  const std::string_view prefix = name.substr(0, slash), rest = name.substr(slash + 1);
  const bool is_package =
      prefix.find_first_of(".@") == npos && !ends(prefix, "/") && !rest.empty() && is_upper(rest.front());
  return is_package ? name : rest;
}

// Tells a.B.c from libc.so.6, /usr/lib/libz.so, inflate.part.0, JVM_Sleep and Monitor::wait.
bool looks_like_java(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == npos || dot == 0 || name.front() == '/' ||
      any_byte(name, [](auto c) { return c == ' ' || c == ':' || c == '@'; }))
    return false;
  const std::string_view method = name.substr(dot + 1);
  constexpr std::array<std::string_view, 6> kNativeEndings{"so", "dylib", "dll", "cold", "plt", "localalias"};
  if (method.empty() || is_digit(method.front())) return contains(name, "$$Lambda");
  const bool has_class = std::any_of(name.begin(), name.begin() + dot, is_upper) && !starts(name, "lib");
  return has_class || std::find(kNativeEndings.begin(), kNativeEndings.end(), method) == kNativeEndings.end();
}

// perf-map-agent's methods, once folded: Lio/netty/Foo:::read    io/netty/Foo:.read    io/netty/Foo::read
std::string from_perf_map(std::string_view name) {
  const std::size_t colon = name.find(':');
  std::string_view type = name.substr(0, colon);
  if (type.size() > 1 && type[0] == 'L' && is_lower(type[1]) && contains(type, '/')) type.remove_prefix(1);
  const std::size_t method = std::min(name.find_first_not_of(":.", colon), name.size());
  return std::string(type).append(".").append(name.substr(method));
}

}  // namespace

std::string spell_java_name(std::string_view name) {
  constexpr std::string_view kLambda = "$$Lambda";
  const bool has_lambda = contains(name, kLambda);
  std::string spelled;
  spelled.reserve(name.size());
  while (!name.empty()) {
    const std::string_view part =
        name.substr(0, count_until(name, [](auto c) { return c == '.' || c == '/' || c == '+'; }));
    name.remove_prefix(std::min(part.size() + 1, name.size()));
    // No Java name begins with a digit: this is a hidden class's address or hash.
    if (starts_with_digit(part) && !spelled.empty()) continue;
    if (!spelled.empty()) spelled += '.';
    const std::size_t lambda = has_lambda ? part.rfind(kLambda) : npos;
    const std::string_view tail = lambda == npos ? "" : part.substr(lambda + kLambda.size());
    const bool numbered = tail.size() > 1 && (tail[0] == '$' || tail[0] == '_') && is_digit(tail[1]);
    spelled += numbered ? part.substr(0, lambda + kLambda.size()) : part;
  }
  return spelled;
}

SpelledFrame spell_trace_element(std::string_view text) {
  text = trim(text);
  SpelledFrame frame{.function = spell_java_name(without_module(trim_right(before(text, '('))))};
  std::string_view place = before(after(text, "("), ')');
  place.remove_prefix(place.rfind('/') + 1);  // java.base@17.0.2/Thread.java:833
  frame.line = take_line_number(place);
  if (place != "Native Method" && place != "Unknown Source" && place != "null") frame.file = place;
  return frame;
}

SpelledFrame spell_profiler_frame(std::string_view text) {
  char type = 0;
  if (text.size() > 4 && text.back() == ']' && starts(text.substr(text.size() - 4), "_[")) {
    type = text[text.size() - 2];
    text.remove_suffix(4);
  }
  if (starts(text, "[") && ends(text, "]")) return {.function = std::string(text), .kind = FrameKind::Marker};

  std::string_view name = text;
  const std::uint32_t line = take_line_number(name);
  name = before(name, '(');  // the signature
  if (type == 'k') {
    // In an allocation profile, `_[k]` marks a class that was allocated outside a TLAB.
    const bool is_class =
        ends(name, "[]") || (looks_like_java(name) && std::any_of(name.begin(), name.end(), is_upper));
    if (!is_class) return {.function = std::string(text), .kind = FrameKind::Kernel};
  }
  const bool from_perf = contains(name, ':') && contains(before(name, ':'), '/') && !starts(name, "/");
  if (type == 0 && !from_perf && !looks_like_java(name)) {
    return {.function = std::string(text), .kind = FrameKind::Native};
  }
  return {.function = spell_java_name(contains(name, ':') ? from_perf_map(name) : name), .line = line};
}

}  // namespace tmprof
