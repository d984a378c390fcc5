#pragma once

#include <optional>
#include <string_view>

namespace tmprof {

// `Enrich -> Score (2/4)#1`, taken apart. `task` points into the text that was given.
struct SubtaskName {
  std::string_view task;
  int subtask = 0;  // from 1
  int parallelism = 0;
  int attempt = 0;
};

// Reads `<task> (i/n)` with an optional `#attempt`, from the right, since a task's name is free text.
std::optional<SubtaskName> parse_subtask_name(std::string_view text);

}  // namespace tmprof
