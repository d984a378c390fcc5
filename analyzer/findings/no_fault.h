// What to say where no bottleneck was found.
#pragma once

#include "analyzer/findings/fault.h"

namespace tmprof {

// `healthy` if the evidence covers the whole job and nothing in it, or among `warnings`, speaks against that.
// Otherwise `inconclusive`. Puts the verdict, with its reasons and what to capture, at the front of
// `warnings`.
Status judge_health(const Incident& incident, Faults& warnings);

// Loads that are worth a word but no alarm: passing back-pressure, a task near its limit, a source that
// waits.
Faults find_load_notes(const Incident& incident, const Faults& bottlenecks);

}  // namespace tmprof
