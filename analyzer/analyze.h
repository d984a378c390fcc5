// The way into analyzer/: Evidence in, Diagnosis out.
#pragma once

#include "analyzer/analysis_options.h"
#include "analyzer/model/diagnosis.h"
#include "analyzer/rules/rule_book.h"
#include "parsers/model/evidence.h"

namespace tmprof {

Diagnosis analyze(const Evidence& evidence, const RuleBook& rules, const AnalysisOptions& options = {});

// The samples alone, for `tmprof flame`: much quicker than a diagnosis, and blames nothing.
StackView view_stacks(const Evidence& evidence, const RuleBook& rules, const AnalysisOptions& options = {});

}  // namespace tmprof
