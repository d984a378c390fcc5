#pragma once

#include <optional>
#include <vector>

#include "analyzer/job/clock.h"
#include "analyzer/model/diagnosis.h"
#include "parsers/model/evidence.h"

namespace tmprof {

// What the collector cost one JVM.
struct GcLoad {
  std::vector<SourceId> sources;
  GcSummary summary;
};

// Indexed by JvmId; unset where neither a GC log nor REST counters cover the JVM.
std::vector<std::optional<GcLoad>> measure_gc(const Evidence& evidence, const Clock& clock);

}  // namespace tmprof
