// The measured parts of a Comparison.
#pragma once

#include "analyzer/diff/comparison.h"
#include "analyzer/diff/task_pairs.h"

namespace tmprof {

std::vector<TimeChange> compare_causes(const TaskPairs& tasks);
std::vector<TimeChange> compare_functions(const Diagnosis& before, const Diagnosis& after,
                                          const TaskPairs& tasks);

std::vector<FigureChange> compare_gc(const Diagnosis& before, const Diagnosis& after);
std::vector<FigureChange> compare_checkpoints(const Diagnosis& before, const Diagnosis& after);

std::optional<StackChanges> compare_stacks(const StackView& before, const StackView& after,
                                           const TaskPairs& tasks);

}  // namespace tmprof
