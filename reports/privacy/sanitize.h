// Masks credentials, and redacts if asked to, once and before anything is drawn, so that no output can miss
// it.
#pragma once

#include <cstdint>
#include <optional>

#include "analyzer/model/diagnosis.h"
#include "reports/privacy/credentials.h"
#include "reports/privacy/pseudonyms.h"
#include "reports/privacy/redactor.h"

namespace tmprof {

enum class Redaction : std::uint8_t {
  None,
  Hosts,   // and addresses and paths
  Strict,  // and packages, classes, jobs and tasks
};

// Whether the input's text was cleaned on its way into the findings' sentences. Cleaning a whole sentence may
// also eat tmprof's own words, as in "Pseudonymizer.token: few keys".
enum class Sentences : std::uint8_t { AreClean, NeedCleaning };

// What one Sanitizer cleans shares its stand-ins.
class Sanitizer {
 public:
  // `rules` must outlive it.
  Sanitizer(Redaction redaction, const RuleBook& rules);

  bool redacts() const { return redactor_.has_value(); }
  // Learns the names that no pattern would find. Whatever is cleaned for a sentence needs this first.
  void learn(const Diagnosis& diagnosis);

  void clean(Diagnosis& diagnosis, Sentences sentences);
  std::string cleaned(std::string_view text);

 private:
  // Far quicker than cleaning it.
  bool may_change(std::string_view text) const;
  void clean(StackView& stacks);
  std::string cleaned_frame(std::string_view frame);

  std::optional<Redactor> redactor_;
  std::optional<Pseudonyms> pseudonyms_;
};

}  // namespace tmprof
