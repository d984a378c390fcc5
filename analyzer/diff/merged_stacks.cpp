#include "analyzer/diff/merged_stacks.h"

#include <algorithm>
#include <span>
#include <utility>

#include "analyzer/words/stable_names.h"
#include "parsers/model/hashing.h"

namespace tmprof {
namespace {

// JDK 21 puts the second under every thread, so with them no stack would match one from an older JDK.
bool starts_threads(std::string_view function) {
  return function == "java.lang.Thread.run" || function == "java.lang.Thread.runWith";
}

}  // namespace

std::size_t MergedStacks::EdgeHash::operator()(std::uint64_t edge) const {
  return hash_pair(edge >> 32U, static_cast<std::uint32_t>(edge));
}

std::uint32_t MergedStacks::intern(std::string_view text, bool lasts, std::optional<FrameOwner> owner) {
  // A task may be named like a frame.
  const auto is_it = [&](std::uint32_t id) {
    return names_[id].text == text && names_[id].owner.has_value() == owner.has_value();
  };
  const std::uint32_t id = name_ids_.find_or_add(TextHash{}(text), is_it, [&] {
    names_.push_back({lasts ? text : texts_.keep(text), owner});
    return names_.size() - 1;
  });
  names_[id].owner = std::min(names_[id].owner, owner);
  return id;
}

std::uint32_t MergedStacks::child(std::uint32_t parent, std::uint32_t name) {
  const auto [entry, added] = children_.try_emplace(std::uint64_t{parent} << 32U | name, nodes_.size());
  if (added) nodes_.push_back({parent, name, names_[name].owner ? nodes_[parent].group : entry->second});
  return entry->second;
}

MergedStacks::Counts MergedStacks::group_samples(const Node& node) const {
  const auto found = group_samples_.find(node.group);
  return found == group_samples_.end() ? Counts{} : found->second;
}

bool MergedStacks::has_function(std::size_t side, const Node& node) const {
  return std::ranges::binary_search(functions_[side], function_key(node));
}

// One side's samples at work, group by group, with their frames as names.
class MergedStacks::SideWalker {
 public:
  SideWalker(MergedStacks& tree, const Side& side, std::size_t index) : tree_(tree), view_(side.view) {
    for (std::size_t frame = 0; frame < view_.symbols->frame_count(); ++frame)
      names_.push_back(name_of(static_cast<FrameId>(frame)));
    std::vector<std::uint32_t> group_of(view_.threads.size());
    for (std::size_t thread = 0; thread < side.groups.size(); ++thread)
      group_of[thread] = tree.child(0, tree.intern(side.groups[thread], false, {}));
    for (const ViewSample& sample : side.set.samples) {
      tree.group_samples_[group_of[sample.thread]][index] += sample.weight;
      if (sample.idle || sample.weight == 0) continue;
      at_work_[group_of[sample.thread]].push_back({sample.stack, sample.weight});
      total_ += sample.weight;
    }
  }

  std::uint64_t total() const { return total_; }

  struct Call {
    std::uint32_t caller = 0, name = 0;
    std::uint64_t path = 0;     // a hash of its group and of the names down to its own
    std::uint64_t samples = 0;  // with those of its callees
  };

  // Calls visit(group, calls) with each group's call tree. The first call is the group itself, and callers
  // come before their callees. Each sample walks up only as far as the first stack that its group has met.
  template <class Visit>
  void walk(const Visit& visit) {
    const Symbols& symbols = *view_.symbols;
    std::vector<std::uint32_t> places(
        symbols.stack_count());  // above `earlier` if the group has met the stack
    std::uint32_t earlier = 0;
    std::vector<Call> calls;
    std::vector<StackId> unmet;
    for (const auto& [group, samples] : at_work_) {
      calls.assign(1, {.path = group});
      for (const Sample& sample : samples) {
        if (constexpr int kAhead = 8; &samples.back() - &sample >= kAhead) {
          symbols.prefetch((&sample)[kAhead].stack);
          __builtin_prefetch(&places[index_of((&sample)[kAhead].stack)]);
        }
        StackId stack = sample.stack;
        for (; stack != StackId::Empty && places[index_of(stack)] <= earlier; stack = symbols.caller(stack))
          unmet.push_back(stack);
        std::uint32_t call = stack == StackId::Empty ? 0 : places[index_of(stack)] - earlier - 1;
        for (; !unmet.empty(); unmet.pop_back()) {
          if (const std::uint32_t name = names_[index_of(symbols.leaf(unmet.back()))]; name != kLeftOut) {
            calls.push_back({call, name, hash_pair(calls[call].path, name)});
            call = calls.size() - 1;
          }
          places[index_of(unmet.back())] = earlier + 1 + call;
        }
        calls[call].samples += sample.weight;
      }
      for (std::size_t i = calls.size() - 1; i > 0; --i) calls[calls[i].caller].samples += calls[i].samples;
      visit(group, calls);
      earlier += calls.size();
    }
  }

 private:
  static constexpr std::uint32_t kLeftOut = UINT32_MAX;

  struct Sample {
    StackId stack;
    std::uint64_t weight;
  };

  std::uint32_t name_of(FrameId frame) {
    const std::string_view function = view_.symbols->name(view_.symbols->frame(frame).function);
    if (starts_threads(function)) return kLeftOut;
    const std::string stable = stable_function_name(function);
    const bool is_same = stable == function;
    return tree_.intern(is_same ? function : stable, is_same, view_.owners[index_of(frame)]);
  }

  MergedStacks& tree_;
  const StackView& view_;
  std::vector<std::uint32_t> names_;  // by FrameId
  std::map<std::uint32_t, std::vector<Sample>> at_work_;
  std::uint64_t total_ = 0;
};

MergedStacks::MergedStacks(const std::array<Side, 2>& sides, double least_share) {
  intern("all", true, std::nullopt);
  std::array walkers{SideWalker(*this, sides[kBefore], kBefore), SideWalker(*this, sides[kAfter], kAfter)};

  // A call's samples are counted in the slot of its path's hash. Other calls share the slot, so the count may
  // be too high but is never too low.
  constexpr std::size_t kSlots = 1U << 16U;
  std::vector<Counts> slots(kSlots);
  using Calls = std::vector<SideWalker::Call>;
  for (const std::size_t side : {kBefore, kAfter}) {
    std::vector<std::uint32_t> met_in(names_.size());
    walkers[side].walk([&](std::uint32_t group, const Calls& calls) {
      for (const auto& [caller, name, path, samples] : std::span(calls).subspan(1)) {
        slots[path % kSlots][side] += samples;
        if (std::exchange(met_in[name], group + 1) != group + 1)
          functions_[side].push_back(function_key({.name = name, .group = group}));
      }
    });
    std::ranges::sort(functions_[side]);
  }

  const auto is_wide = [&](const Counts& slot, std::size_t side) {
    return slot[side] > 0 && slot[side] / static_cast<double>(walkers[side].total()) >= least_share;
  };
  for (const std::size_t side : {kBefore, kAfter}) {
    walkers[side].walk([&](std::uint32_t group, const Calls& calls) {
      constexpr std::uint32_t kPruned = UINT32_MAX;
      std::vector<std::uint32_t> node_of(calls.size(), kPruned);
      nodes_[0].samples[side] += calls[0].samples;
      if (group != 0) nodes_[group].samples[side] += calls[0].samples;
      node_of[0] = group;
      for (std::size_t i = 1; i < calls.size(); ++i) {
        const auto& [caller, name, path, samples] = calls[i];
        if (node_of[caller] == kPruned) continue;
        if (is_wide(slots[path % kSlots], kBefore) || is_wide(slots[path % kSlots], kAfter)) {
          node_of[i] = child(node_of[caller], name);
          nodes_[node_of[i]].samples[side] += samples;
        } else {
          pruned_ = true;
        }
      }
    });
  }
}

}  // namespace tmprof
