#pragma once

#include <cstdint>
#include <optional>

namespace tmprof {

// A moment as the input states it. Logs and jstack carry no zone, so only the analyzer can place them.
struct Timestamp {
  // With an offset: milliseconds since the epoch. Without: the wall clock's reading, counted as if in UTC.
  std::int64_t ms = 0;
  // Minutes east of UTC, where the input says; 0 for an epoch number.
  std::optional<std::int16_t> utc_offset_minutes;

  bool operator==(const Timestamp&) const = default;
};

}  // namespace tmprof
