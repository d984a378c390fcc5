#pragma once

#include "analyzer/job/task.h"

namespace tmprof {

// The samples that show where a task's wall time goes, all subtasks together.
class TaskTime {
 public:
  explicit TaskTime(Tally samples) : samples_(std::move(samples)) {}
  explicit TaskTime(const Task& task) {
    for (const Subtask& subtask : task.subtasks) {
      samples_.add(subtask.samples.dumps);
      samples_.add(subtask.samples.wall);
    }
    samples_.add(task.flame_graph);
  }

  const Tally& samples() const { return samples_; }

  // Of all the task's time. Working samples stand also for those whose callers the profiler lost.
  double share(const Observation& working) const {
    return samples_.share(working.weight) * samples_.busy() / samples_.count(Activity::Working);
  }

 private:
  Tally samples_;
};

}  // namespace tmprof
