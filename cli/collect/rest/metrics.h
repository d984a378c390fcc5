// The metrics of a vertex's subtasks, which the JobManager serves from a store that it refreshes on demand.
#pragma once

#include <cstdint>
#include <vector>

#include "cli/collect/rest/flink_api.h"

namespace tmprof::collect {

// A request only starts a refresh, at most once in 10 s, and is answered from the one before. So this asks
// about one running subtask until the answer is neither empty nor old.
void await_fresh_metrics(FlinkApi& api, const Route& vertex, std::int64_t subtask);

// One reply for the first of these subtasks, put together from as many requests as it takes.
Reply read_metrics(FlinkApi& api, const Route& vertex, const std::vector<std::int64_t>& subtasks);

}  // namespace tmprof::collect
