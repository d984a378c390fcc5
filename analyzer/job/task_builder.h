#pragma once

#include <vector>

#include "analyzer/job/task.h"
#include "analyzer/job/thread_survey.h"

namespace tmprof {

// Lists the tasks that REST replies, logs and thread names show, and gives each subtask its threads' samples.
// Needs the incident's history.
std::vector<Task> build_tasks(const Incident& incident, const std::vector<Track>& tracks);

}  // namespace tmprof
