// Reads and checks the JSON of a rules file, the built-in ones included.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/rules/rule_book.h"

namespace tmprof {

struct RuleDefinition {
  Rule rule;
  std::vector<std::string> frames;
  std::string regex;
};

struct RulesFile {
  std::vector<RuleDefinition> rules;
  std::vector<std::pair<std::string, FrameOwner>> packages;
};

// Throws RulesError.
RulesFile parse_rules_file(std::string_view json, std::string_view origin);

std::vector<std::pair<std::string, Landmark>> parse_landmarks(std::string_view json);

}  // namespace tmprof
