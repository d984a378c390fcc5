#include "analyzer/analyze.h"

namespace tmprof {

RuleBook RuleBook::built_in() { return {}; }
void RuleBook::extend(std::string_view, std::string_view) {}

Diagnosis analyze(const Evidence& evidence, const RuleBook&, const AnalysisOptions&) {
  Diagnosis diagnosis;
  diagnosis.findings.push_back({.id = "inconclusive", .headline = "The inputs were read but not analysed"});
  for (const Source& source : evidence.sources) {
    diagnosis.inputs.push_back({source, source.jvm ? evidence.jvms[index_of(*source.jvm)].name : ""});
  }
  diagnosis.warnings = evidence.warnings;
  return diagnosis;
}

StackView view_stacks(const Evidence&, const RuleBook&, const AnalysisOptions&) { return {}; }

}  // namespace tmprof
