// The way into analyzer/: Evidence in, Diagnosis out.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/diagnosis.h"
#include "analyzer/rules/rule_book.h"
#include "parsers/model/evidence.h"

namespace tmprof {

struct AnalysisOptions {
  // The incident's bounds. One without a zone is in the zone of the logs.
  std::optional<Timestamp> from, to;
  // Turns a reading of the logs' wall clock into minutes east of UTC. Unset: work it out from the evidence.
  std::function<int(std::int64_t local_ms)> zone;
  std::vector<std::string> user_packages;
};

Diagnosis analyze(const Evidence& evidence, const RuleBook& rules, const AnalysisOptions& options = {});

// The samples alone, for `tmprof flame`: much quicker than a diagnosis, and blames nothing.
StackView view_stacks(const Evidence& evidence, const RuleBook& rules, const AnalysisOptions& options = {});

}  // namespace tmprof
