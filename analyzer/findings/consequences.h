// What follows from a fault: back-pressure, late checkpoints, restarts.
#pragma once

#include "analyzer/findings/fault.h"

namespace tmprof {

// Whether the fault is this job's: by its task, or by the TaskManagers that the job runs on.
bool affects(const Fault& fault, const Incident& incident, std::optional<std::size_t> job);

// Continues each bottleneck's chain to the symptoms, and adds a warning for each symptom that has a stopgap.
void add_consequences(const Incident& incident, Faults& faults);

}  // namespace tmprof
