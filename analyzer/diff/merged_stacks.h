#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/stack_view.h"
#include "parsers/model/id_index.h"
#include "parsers/model/text_arena.h"

namespace tmprof {

// The samples of two captures in one call tree, in which frames go by their stable names. It holds only
// what is wide enough to draw, so its size does not follow the number of distinct stacks.
class MergedStacks {
 public:
  static constexpr std::size_t kBefore = 0, kAfter = 1;
  using Counts = std::array<std::uint64_t, 2>;  // by side

  struct Node {
    std::uint32_t parent = 0;  // below its own index
    std::uint32_t name = 0;    // for name() and owner()
    std::uint32_t group = 0;   // the node of its task or pool; the root if there is none
    Counts samples{};          // at work in it, or in what it calls
  };

  struct Side {
    const StackView& view;
    SampleSet set;
    std::vector<std::string> groups;  // each thread's task or pool, or nothing for all of them
  };

  // Keeps every call that has `least_share` of either side's samples at work, and a few others. The views
  // must outlive it.
  MergedStacks(const std::array<Side, 2>& sides, double least_share);
  MergedStacks(const MergedStacks&) = delete;
  MergedStacks& operator=(const MergedStacks&) = delete;

  const std::vector<Node>& nodes() const { return nodes_; }  // the root is first
  std::string_view name(const Node& node) const { return names_[node.name].text; }
  std::optional<FrameOwner> owner(const Node& node) const { return names_[node.name].owner; }
  // All samples of the node's group, idle ones included.
  Counts group_samples(const Node& node) const;
  // Whether that side's samples of the node's group have its function anywhere, however seldom.
  bool has_function(std::size_t side, const Node& node) const;
  bool is_pruned() const { return pruned_; }

  static std::uint64_t function_key(const Node& node) { return std::uint64_t{node.group} << 32U | node.name; }

 private:
  struct Name {
    std::string_view text;
    std::optional<FrameOwner> owner;
  };
  struct EdgeHash {
    std::size_t operator()(std::uint64_t edge) const;
  };

  class SideWalker;

  // `text` is copied unless it `lasts` as long as the sides' views.
  std::uint32_t intern(std::string_view text, bool lasts, std::optional<FrameOwner> owner);
  std::uint32_t child(std::uint32_t parent, std::uint32_t name);

  std::vector<Node> nodes_{1};
  std::deque<Name> names_;
  IdIndex name_ids_;
  TextArena texts_;
  tsl::robin_map<std::uint64_t, std::uint32_t, EdgeHash> children_;
  std::map<std::uint32_t, Counts> group_samples_;
  std::array<std::vector<std::uint64_t>, 2> functions_;  // by side: sorted function keys
  bool pruned_ = false;
};

}  // namespace tmprof
