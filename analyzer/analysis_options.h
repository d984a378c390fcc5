#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/model/time.h"

namespace tmprof {

constexpr std::int64_t kMsPerDay = 86'400'000;

// A bound on the epoch's first day stands for a time of day, and the evidence gives the date.
inline bool is_time_of_day(const Timestamp& bound) {
  return !bound.utc_offset_minutes && bound.ms >= 0 && bound.ms < kMsPerDay;
}

struct AnalysisOptions {
  // The incident's bounds. One without a zone is in the zone of the logs.
  std::optional<Timestamp> from, to;
  // Turns a reading of the logs' wall clock into minutes east of UTC. Unset: work it out from the evidence.
  std::function<int(std::int64_t local_ms)> zone;
  std::vector<std::string> user_packages;
  std::string job;  // the name or id of the only job to judge; empty for all
  // Applied to text from the input before it is put into a sentence. Unset: it is put in as it is.
  std::function<std::string(std::string_view)> mask;
  unsigned threads = 1;  // the result is the same for any number
};

}  // namespace tmprof
