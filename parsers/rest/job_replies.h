// The replies below /jobs. Each gives a fragment: a RestJob that holds only what that reply says, with empty
// ids where it gives none, and no sources. join_replies puts the fragments together.
#pragma once

#include <vector>

#include "parsers/json/json.h"
#include "parsers/model/rest.h"
#include "parsers/rest/reply_path.h"
#include "parsers/symbol_writer.h"

namespace tmprof::rest {

RestJob read_job(Json job);  // also an entry of /jobs/overview, and the plan
RestJob read_vertex(Json vertex);
RestJob read_subtask(Json subtask);
RestJob read_backpressure(Json reply);
RestJob read_vertex_metrics(Json metrics, const ReplyPath& path);
RestJob read_flame_graph(Json reply, SymbolWriter& symbols);
RestJob read_exceptions(Json reply, SymbolWriter& symbols);

RestJob read_checkpoints(Json reply);
RestJob read_checkpoint(Json checkpoint);
RestJob read_checkpoint_subtasks(Json reply);
RestJob read_checkpoint_config(Json config);

// A count that fits an int; 0 if there is none.
int small_count(Json value);
// The number from 1 of the subtask that REST counts from 0.
std::optional<int> subtask_number(std::optional<std::int64_t> index);

}  // namespace tmprof::rest
