#pragma once

#include <string>
#include <vector>

#include "analyzer/incident.h"

namespace tmprof {

// What would make the verdict surer, the most useful first.
std::vector<MissingEvidence> find_missing_evidence(const Incident& incident);

// "Score (2 and 4 of 4)", for each task with subtasks of which nothing is known.
std::vector<std::string> unseen_subtasks(const Incident& incident);

}  // namespace tmprof
