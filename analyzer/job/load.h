#pragma once

#include <vector>

#include "analyzer/job/task.h"

namespace tmprof {

// Sets how busy each task and subtask is, and so which are saturated, which are their victims, and where
// there is skew.
void judge_load(std::vector<Task>& tasks);

// The tasks that feed `task`, directly or not, in the order of `tasks`.
std::vector<std::size_t> upstream_of(const std::vector<Task>& tasks, std::size_t task);

}  // namespace tmprof
