// From paths to a Diagnosis and its report folder: the steps that report, batch, diff and collect share.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "analyzer/analyze.h"
#include "reports/privacy/sanitize.h"

namespace tmprof {

using Paths = std::vector<std::filesystem::path>;

unsigned default_thread_count();

struct IncidentOptions {
  std::optional<RuleBook> extended_rules;  // set by --rules
  AnalysisOptions analysis{.threads = default_thread_count()};
  Redaction redaction = Redaction::None;
  bool quiet = false;  // no progress bar, and no warnings on stderr

  unsigned threads() const { return analysis.threads; }  // for reading and for reports too
  const RuleBook& rules() const;
  bool redacts() const { return redaction != Redaction::None; }
  Sanitizer sanitizer() const { return {redaction, rules()}; }
};

// The first line says what was wrong; the rest say what tmprof wants and how to capture it.
struct NothingReadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The functions below may run on several threads at once if they are quiet. All throw NothingReadable.

Evidence read_evidence(const Paths& inputs, const IncidentOptions& options, const Paths& excluded = {});

// Analyses, masks credentials, and redacts if the sanitizer does.
Diagnosis diagnose(const Evidence& evidence, const RuleBook& rules, AnalysisOptions options,
                   Sanitizer& sanitizer);

// Diagnoses, and writes the report into `folder`, which is not read as input. report.json lands last.
Diagnosis report_incident(const Paths& inputs, const std::filesystem::path& folder,
                          const IncidentOptions& options);

// Replaces an earlier report in `folder`, and touches nothing else there.
void write_report(const Diagnosis& diagnosis, const std::filesystem::path& folder, unsigned threads,
                  std::string_view index_link);

void print_warnings(const std::vector<Warning>& warnings);

}  // namespace tmprof
