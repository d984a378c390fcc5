#include "cli/fail_on.h"

#include <algorithm>

namespace tmprof {

Option FailOn::option() {
  return {.names = "--fail-on",
          .value_name = "LIST",
          .help = "Exit with 3 on one of these statuses or causes, such as bottleneck or gc,deadlock",
          .take = [this](const std::string& value) { add(value); },
          .repeatable = true};
}

void FailOn::add(std::string_view comma_list) {
  std::vector<std::string> choices;
  for (const Status status : {Status::Bottleneck, Status::Healthy, Status::Inconclusive}) {
    choices.emplace_back(to_string(status));
  }
  for (const Cause cause : all_causes()) choices.emplace_back(to_string(cause));

  for (std::size_t start = 0; start <= comma_list.size();) {
    const std::size_t end = std::min(comma_list.find(',', start), comma_list.size());
    std::string name(comma_list.substr(start, end - start));
    std::erase(name, ' ');
    names_.push_back(parse_choice(name, choices));
    start = end + 1;
  }
}

bool FailOn::matches(const Diagnosis& diagnosis) const {
  const std::optional<Cause> cause = diagnosis.verdict().cause;
  return std::ranges::any_of(names_, [&](const std::string& name) {
    return name == to_string(diagnosis.status) || (cause && name == to_string(*cause));
  });
}

}  // namespace tmprof
