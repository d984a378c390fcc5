#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/stack_view.h"

namespace tmprof {

// The samples of two captures in one call tree, in which frames go by their stable names.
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

  MergedStacks();
  MergedStacks(const MergedStacks&) = delete;
  MergedStacks& operator=(const MergedStacks&) = delete;

  // Once for each side. `groups` gives each of the view's threads its task or pool, or nothing for all of
  // them.
  void add(std::size_t side, const StackView& view, const SampleSet& set,
           const std::vector<std::string>& groups);

  const std::vector<Node>& nodes() const { return nodes_; }  // the root is first
  const std::string& name(const Node& node) const { return *names_[node.name].text; }
  std::optional<FrameOwner> owner(const Node& node) const { return names_[node.name].owner; }
  // All samples of the node's group, idle ones included.
  Counts group_samples(const Node& node) const;

 private:
  struct Name {
    const std::string* text = nullptr;
    std::optional<FrameOwner> owner;
  };
  struct EdgeHash {
    std::size_t operator()(std::uint64_t edge) const;
  };

  std::uint32_t intern(const std::string& text, std::optional<FrameOwner> owner);
  std::uint32_t child(std::uint32_t parent, std::uint32_t name);

  std::vector<Node> nodes_{1};
  std::vector<Name> names_;
  std::map<std::pair<bool, std::string>, std::uint32_t> name_ids_;  // a task may be named like a frame
  tsl::robin_map<std::uint64_t, std::uint32_t, EdgeHash> children_;
  std::map<std::uint32_t, Counts> group_samples_;
};

}  // namespace tmprof
