#pragma once

#include "analyzer/findings/fault.h"

namespace tmprof {

struct Decision {
  Status status = Status::Inconclusive;
  Faults faults;  // never empty: the verdict, other bottlenecks, warnings, notes
};

// Runs the detectors, tells causes from their consequences, and gives each finding its advice.
Decision decide(const Incident& incident);

}  // namespace tmprof
