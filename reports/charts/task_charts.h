// Pictures of tasks, in the colours of Flink's Web UI: red is busy, black back-pressured, blue idle.
#pragma once

#include <vector>

#include "analyzer/model/diagnosis.h"
#include "reports/charts/canvas.h"

namespace tmprof {

using TaskList = std::vector<const TaskSummary*>;

LegendEntry load_look(Load load);
// Of the loads that these tasks and their subtasks show.
Legend load_legend(const TaskList& tasks);

// One cell for each subtask. Beyond `most_cells`, a cell shows the busiest of several neighbours.
Markup draw_subtasks(const TaskSummary& task, std::size_t most_cells);

// The tasks of one job, from sources to sinks; empty if no plan was saved.
struct JobGraph {
  Markup picture;
  std::size_t left_out = 0;  // tasks far from the culprit, in a large job
};
JobGraph draw_job_graph(const std::vector<TaskSummary>& tasks, const std::string& job);

// Bars of where tasks' time goes, with one colour for a cause in all of them.
class TimeBars {
 public:
  // Red is kept for `blamed`, the verdict's cause.
  TimeBars(const TaskList& tasks, std::optional<Cause> blamed);

  Markup draw(const TaskSummary& task) const;
  Legend legend() const;

 private:
  const char* fill_of(Cause cause) const;

  std::vector<std::pair<Cause, const char*>> coloured_;  // the largest, which have colours of their own
  bool has_others_ = false;
};

}  // namespace tmprof
