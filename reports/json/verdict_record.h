#pragma once

#include "reports/json/fields.h"

namespace tmprof {

// report.json's `verdict`: the status and the gist of the first finding, flat for scripts.
struct VerdictRecord {
  Status status = Status::Inconclusive;
  Finding finding;
  std::string function;
};

void for_each_field(MaybeConst<VerdictRecord> auto& verdict, auto&& visit) {
  visit("status", verdict.status);
  visit("confidence", verdict.finding.confidence);
  visit("cause", verdict.finding.cause);
  visit("task", verdict.finding.task);
  visit("skewed", verdict.finding.skewed);
  visit("function", verdict.function);
  visit("taskmanagers", verdict.finding.taskmanagers);
  visit("job", verdict.finding.job);
  visit("headline", verdict.finding.headline);
}

}  // namespace tmprof
