// For text that has millions of numbers, which {fmt} would add to a string one character at a time.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace tmprof {

struct Decimal {
  double value = 0;  // not negative
  int places = 1;    // 1 or 2
};

inline void append_one(std::string& out, std::string_view text) { out += text; }

template <std::integral Number>
void append_one(std::string& out, Number number) {
  std::array<char, 24> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
}

inline void append_one(std::string& out, Decimal number) {
  const std::uint64_t scale = number.places == 1 ? 10 : 100;
  const auto scaled = static_cast<std::uint64_t>(std::llrint(number.value * static_cast<double>(scale)));
  append_one(out, scaled / scale);
  out += '.';
  for (std::uint64_t unit = scale / 10; unit > 0; unit /= 10)
    out += static_cast<char>('0' + scaled / unit % 10);
}

template <class... Pieces>
[[gnu::flatten]] void append_all(std::string& out, const Pieces&... pieces) {
  (append_one(out, pieces), ...);
}

}  // namespace tmprof
