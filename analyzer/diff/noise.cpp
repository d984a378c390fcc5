#include "analyzer/diff/noise.h"

#include <algorithm>
#include <cmath>

namespace tmprof {
namespace {

Change judged(double before, double after, bool real) {
  return {before, after, !real ? Trend::Unchanged : after > before ? Trend::Grew : Trend::Shrank};
}

}  // namespace

double Change::size() const { return before && after ? std::abs(*after - *before) : 0; }

Change compare_shares(SampledShare before, SampledShare after, const diff_threshold::ShareTest& test) {
  const auto known = [](SampledShare side) {
    return side.samples > 0 ? std::optional(side.share) : std::nullopt;
  };
  if (!known(before) || !known(after)) return {known(before), known(after)};
  const double n_before = std::min(before.samples, test.most_samples);
  const double n_after = std::min(after.samples, test.most_samples);
  const double pooled =
      std::clamp((before.share * n_before + after.share * n_after) / (n_before + n_after), 0.0, 1.0);
  const double standard_error = std::sqrt(pooled * (1 - pooled) * (1 / n_before + 1 / n_after));
  // Yates's correction: without it, one stray sample among a few would pass for a change.
  const double least_step = (1 / n_before + 1 / n_after) / 2;
  const double difference = std::abs(after.share - before.share);
  return judged(before.share, after.share,
                difference >= test.least_difference &&
                    difference - least_step >= test.standard_errors * standard_error);
}

Change compare_figures(std::optional<double> before, std::optional<double> after,
                       const diff_threshold::FigureTest& test) {
  if (!before || !after) return {before, after};
  const auto [low, high] = std::minmax(*before, *after);
  return judged(*before, *after, high - low >= test.least_difference && high >= low * test.least_ratio);
}

}  // namespace tmprof
