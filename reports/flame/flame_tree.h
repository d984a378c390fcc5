// The boxes of one flame graph: merged, pruned and put in order, but not yet drawn.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reports/flame/function_stacks.h"
#include "reports/flame/sample_sets.h"

namespace tmprof {

struct FlameNode {
  std::string name;
  std::optional<FrameOwner> owner;  // unset for the root, and for a task or a thread
  std::uint32_t parent = 0;         // index into FlameTree::nodes
  std::uint32_t depth = 0;
  std::uint64_t offset = 0, total = 0;  // its left edge and its width, in samples
  bool guilty = false;                  // most of it is part of the fault
};

struct FlameTree {
  // The root, `all`, and then depth first, with siblings in the order of their names.
  std::vector<FlameNode> nodes;
  bool pruned = false;  // narrower frames were left out; their callers still count them

  std::uint64_t total() const { return nodes.front().total; }
};

using SampleFilter = std::function<bool(const ViewSample&)>;

struct FlameTreeOptions {
  SampleFilter keep;  // unset keeps all
  Grouping grouping = Grouping::Task;
  bool reverse = false;  // innermost frames first, with no grouping and no blame
  double min_share = 0;  // of the root's width
  std::size_t most_frames = 20'000;
};

FlameTree build_flame_tree(const FunctionStacks& stacks, const SampleSet& set,
                           const FlameTreeOptions& options);

}  // namespace tmprof
