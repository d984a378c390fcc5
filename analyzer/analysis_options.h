#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "parsers/model/time.h"

namespace tmprof {

struct AnalysisOptions {
  // The incident's bounds. One without a zone is in the zone of the logs.
  std::optional<Timestamp> from, to;
  // Turns a reading of the logs' wall clock into minutes east of UTC. Unset: work it out from the evidence.
  std::function<int(std::int64_t local_ms)> zone;
  std::vector<std::string> user_packages;
};

}  // namespace tmprof
