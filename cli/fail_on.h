#pragma once

#include <string>
#include <vector>

#include "analyzer/model/diagnosis.h"
#include "cli/command.h"

namespace tmprof {

// The statuses and causes for which a script wants ExitCode::FailOn.
class FailOn {
 public:
  // --fail-on, which writes to this object.
  Option option();
  bool matches(const Diagnosis& diagnosis) const;

 private:
  void add(std::string_view comma_list);

  std::vector<std::string> names_;
};

}  // namespace tmprof
