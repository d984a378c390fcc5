// Masks credentials, and redacts if asked to, once and before anything is drawn, so that no output can miss
// it.
#pragma once

#include <optional>

#include "analyzer/model/diagnosis.h"
#include "reports/privacy/credentials.h"
#include "reports/privacy/redactor.h"

namespace tmprof {

// What one Sanitizer cleans shares its stand-ins.
class Sanitizer {
 public:
  explicit Sanitizer(bool redact);

  void clean(Diagnosis& diagnosis);
  void clean(StackView& stacks);
  void clean(std::string& text);

 private:
  void clean_frame(std::string& frame);

  std::optional<Redactor> redactor_;
};

}  // namespace tmprof
