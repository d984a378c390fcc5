#pragma once

#include <string>

#include "reports/flame/flame_tree.h"

namespace tmprof {

// One sorted line for each stack, `[thread];outer;inner 12`, as flamegraph.pl and inferno read them.
// Nothing is pruned.
std::string render_collapsed(const FunctionStacks& stacks, const SampleSet& set,
                             const FlameTreeOptions& options);

}  // namespace tmprof
