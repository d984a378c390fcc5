#pragma once

#include <stdexcept>
#include <string_view>

namespace tmprof {

// A rules file is wrong. The message names the file and the place.
struct RulesError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class RuleBook {
 public:
  static RuleBook built_in();
  // Adds a user's rules, which win over earlier ones. `origin` names the file in errors. Throws RulesError.
  void extend(std::string_view json, std::string_view origin);
};

}  // namespace tmprof
