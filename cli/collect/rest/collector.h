#pragma once

#include "cli/collect/options.h"
#include "cli/collect/recording.h"

namespace tmprof::collect {

// `collect --rest`: records jobs and their TaskManagers through Flink's REST API. Throws Error, with nothing
// saved, if there is no Flink at that address or no such job. Later failures are noted in `recording`.
RunFacts record_cluster(const Options& options, Recording& recording);

}  // namespace tmprof::collect
