#pragma once

#include <tsl/robin_map.h>

#include <cstdint>

namespace tmprof {

// The standard hash of an integer is the integer, and robin_map looks only at a hash's lowest bits. Keys that
// differ in their upper half would all collide, and the table would grow until memory ran out.
struct PackedHash {
  std::size_t operator()(std::uint64_t key) const {
    const std::uint64_t mixed = (key ^ key >> 32U) * 0x9E3779B97F4A7C15U + (key >> 32U) * 0xC2B2AE3D27D4EB4FU;
    return mixed ^ mixed >> 32U;
  }
};

// For keys that hold several ids side by side, or a number that the input chose.
template <class Value>
using PackedMap = tsl::robin_map<std::uint64_t, Value, PackedHash>;

}  // namespace tmprof
