// Tests sixteen bytes at a time. The compiler's vectors become SSE2 or NEON, which every x86-64 and arm64
// processor has. A `test` is a generic lambda that compares its argument, an unsigned byte or a vector of
// them, with constants: [](auto c) { return c == '.' || c >= 0x80; }
#pragma once

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tmprof {

using ByteVector [[gnu::vector_size(16)]] = unsigned char;

inline ByteVector load_bytes(const char* at) {
  ByteVector bytes;
  std::memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

// The outcome of comparing vectors, as a bit for each byte from the lowest.
template <class Outcome>
unsigned bits_of(Outcome outcome) {
#if defined(__SSE2__)
  return _mm_movemask_epi8(std::bit_cast<__m128i>(outcome));
#else
  static_assert(std::endian::native == std::endian::little);
  const auto gather = [](std::uint64_t half) {
    return (half & 0x8080808080808080U) * 0x2040810204081U >> 56U;
  };
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2> >(outcome);
  return gather(halves[0]) | gather(halves[1]) << 8U;
#endif
}

// A bit for each of the 64 bytes from `at` that passes the test.
template <class Test>
std::uint64_t test_64_bytes(const char* at, Test test) {
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (unsigned i = 0; i < 64; i += sizeof(ByteVector))
    bits |= std::uint64_t{bits_of(test(load_bytes(at + i)))} << i;
  return bits;
}

// The number of bytes before the first that passes the test, which is the text's size if none does.
template <class Test>
std::size_t count_until(std::string_view text, Test test) {
  if (text.size() < sizeof(ByteVector))
    return std::ranges::find_if(text, [&](unsigned char c) { return test(c); }) - text.begin();
  const std::size_t last = text.size() - sizeof(ByteVector);
  for (std::size_t at = 0;; at = std::min(at + sizeof(ByteVector), last)) {
    if (const unsigned bits = bits_of(test(load_bytes(text.data() + at)))) return at + std::countr_zero(bits);
    if (at == last) return text.size();
  }
}

template <class Test>
bool any_byte(std::string_view text, Test test) {
  return count_until(text, test) < text.size();
}

}  // namespace tmprof
