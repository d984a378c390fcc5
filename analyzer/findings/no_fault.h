// What to say where no bottleneck was found.
#pragma once

#include <utility>

#include "analyzer/findings/fault.h"

namespace tmprof {

// `healthy` if the evidence covers the whole job and nothing in it, or among `warnings`, speaks against that.
// Otherwise `inconclusive`, with the reasons and what to capture.
std::pair<Status, Fault> judge_health(const Incident& incident, const Faults& warnings);

// Loads that are worth a word but no alarm: passing back-pressure, a task near its limit, a source that
// waits.
Faults find_load_notes(const Incident& incident, const Faults& bottlenecks);

}  // namespace tmprof
