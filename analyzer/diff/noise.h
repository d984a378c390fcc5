// Tells a change from noise.
#pragma once

#include "analyzer/diff/comparison.h"
#include "analyzer/diff/thresholds.h"

namespace tmprof {

struct SampledShare {
  double share = 0;
  double samples = 0;  // of the whole; 0 if nothing was sampled
};

// The two-proportion z-test.
Change compare_shares(SampledShare before, SampledShare after, const diff_threshold::ShareTest& test);

Change compare_figures(std::optional<double> before, std::optional<double> after,
                       const diff_threshold::FigureTest& test);

}  // namespace tmprof
