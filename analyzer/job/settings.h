#pragma once

#include <optional>

#include "analyzer/incident.h"
#include "analyzer/rules/playbook.h"

namespace tmprof {

// Flink's version, and what logs and REST replies show to be switched on, for the job if one is given.
Circumstances job_settings(const Incident& incident, std::optional<std::size_t> job);

}  // namespace tmprof
