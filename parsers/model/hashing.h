// Hash functions for the tables of parsers/. Tables always compare their keys too.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace tmprof {

struct TextHash {
  std::size_t operator()(std::string_view text) const { return XXH3_64bits(text.data(), text.size()); }
};

// Spreads two small numbers over all bits: the tables use a hash's lowest bits.
template <class A, class B>
constexpr std::uint64_t hash_pair(A a, B b) {
  const std::uint64_t mixed = static_cast<std::uint64_t>(a) * 0x9E3779B97F4A7C15U +
                              static_cast<std::uint64_t>(b) * 0xC2B2AE3D27D4EB4FU;
  return mixed ^ (mixed >> 32U);
}

struct PairHash {
  template <class A, class B>
  std::size_t operator()(const std::pair<A, B>& pair) const {
    return hash_pair(pair.first, pair.second);
  }
};

}  // namespace tmprof
