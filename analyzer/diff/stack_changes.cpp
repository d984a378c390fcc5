#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analyzer/diff/changes.h"
#include "analyzer/diff/merged_stacks.h"
#include "analyzer/diff/noise.h"
#include "analyzer/stacks/thread_role.h"
#include "analyzer/words/stable_names.h"

namespace tmprof {
namespace {

using Node = MergedStacks::Node;
using Counts = MergedStacks::Counts;
constexpr std::size_t kBefore = MergedStacks::kBefore, kAfter = MergedStacks::kAfter;

// What a page can show: a few pixels, and some hundreds of kilobytes.
constexpr double kNarrowestFrame = 0.003;
constexpr std::size_t kMostFrames = 2000;

// Samples of time that were taken in one way on both sides; failing that, that at least measure the same.
// Allocation and lock profiles weigh bytes and nanoseconds, whose noise is unknown.
std::optional<StackChanges> choose_sets(const StackView& before, const StackView& after) {
  for (const bool same_origin : {true, false}) {
    for (std::size_t now = 0; now < after.sets.size(); ++now) {
      const SampleSet& set = after.sets[now];
      if (set.kind != SampleKind::Wall && set.kind != SampleKind::Cpu) continue;
      for (std::size_t old = 0; old < before.sets.size(); ++old) {
        if (before.sets[old].kind == set.kind && (!same_origin || before.sets[old].origin == set.origin))
          return StackChanges{.set_before = old, .set_after = now};
      }
    }
  }
  return std::nullopt;
}

bool names_its_threads(const StackView& view, const SampleSet& set) {
  return std::ranges::all_of(set.samples, [&](const ViewSample& sample) {
    return !view.threads[sample.thread].name.empty() || !view.threads[sample.thread].task.empty();
  });
}

// A task's flushers and timers must not dilute the shares of its own thread.
std::string_view role_suffix(const ViewThread& thread) {
  if (thread.name == thread.task) return "";
  const ThreadKind kind = thread_role(thread.name).kind;
  if (kind == ThreadKind::LegacySource || kind == ThreadKind::Fetcher) return " (source threads)";
  const bool helps =
      kind == ThreadKind::Flusher || kind == ThreadKind::TaskHelper || kind == ThreadKind::Canceler;
  return helps ? " (helpers)" : "";
}

// Each thread's task or pool. Tasks that are paired, through however many others, share one name.
std::array<std::vector<std::string>, 2> group_threads(const StackView& before, const StackView& after,
                                                      const TaskPairs& tasks) {
  std::array<std::map<std::string, std::string>, 2> shared_names;
  std::map<std::string_view, int> partners_before;
  for (const TaskPair& pair : tasks.pairs) ++partners_before[pair.before->name];
  for (const TaskPair& pair : tasks.pairs) {
    const bool was_split = partners_before[pair.before->name] > 1;
    const std::string& name = was_split ? pair.before->name : pair.after->name;
    shared_names[kBefore].emplace(pair.before->name, name);
    shared_names[kAfter].emplace(pair.after->name, name);
  }
  std::array<std::vector<std::string>, 2> groups;
  for (const std::size_t side : {kBefore, kAfter}) {
    for (const ViewThread& thread : (side == kBefore ? before : after).threads) {
      groups[side].push_back(thread.task.empty()
                                 ? stable_thread_name(thread.name)
                                 : shared_names[side].try_emplace(thread.task, thread.task).first->second +
                                       std::string(role_suffix(thread)));
    }
  }
  return groups;
}

// Against their own time, the JVM's compiler and attach threads would differ between any two captures.
SampleSet without_jvm_threads(const StackView& view, SampleSet set) {
  const Symbols& symbols = *view.symbols;
  std::vector<bool> runs_java(symbols.stack_count());
  for (std::size_t i = 1; i < runs_java.size(); ++i) {
    const auto stack = static_cast<StackId>(i);
    runs_java[i] = runs_java[index_of(symbols.caller(stack))] ||
                   view.owners[index_of(symbols.leaf(stack))] != FrameOwner::Native;
  }
  for (ViewSample& sample : set.samples) {
    if (view.threads[sample.thread].task.empty() && !runs_java[index_of(sample.stack)]) sample.idle = true;
  }
  return set;
}

class TreeComparer {
 public:
  TreeComparer(const MergedStacks& tree, bool shares_by_task) : tree_(tree), shares_by_task_(shares_by_task) {
    children_.resize(nodes().size());
    for (std::uint32_t id = 1; id < nodes().size(); ++id) {
      const Node& node = nodes()[id];
      if (width(node) >= kNarrowestFrame) children_[node.parent].push_back(id);
    }
    for (std::vector<std::uint32_t>& ids : children_)
      std::ranges::sort(ids, {}, [&](std::uint32_t id) { return tree_.name(nodes()[id]); });
  }

  // The widest frames that fit.
  void list_frames(StackChanges& changes) const {
    std::vector<double> widths;
    for (const Node& node : nodes()) {
      if (width(node) > 0) widths.push_back(width(node));
    }
    const auto cut = widths.begin() + std::min(widths.size(), kMostFrames);
    std::ranges::nth_element(widths, cut, std::greater());
    const double too_narrow = cut == widths.end() ? 0 : *cut;

    std::vector<std::pair<std::uint32_t, std::uint32_t>> waiting{{0, 0}};  // a node, and its parent's frame
    while (!waiting.empty()) {
      const auto [id, parent] = waiting.back();
      waiting.pop_back();
      const Node& node = nodes()[id];
      const auto frame = static_cast<std::uint32_t>(changes.frames.size());
      changes.frames.push_back({std::string(tree_.name(node)), tree_.owner(node), parent,
                                id == 0 ? 0 : changes.frames[parent].depth + 1, node.samples[kBefore],
                                node.samples[kAfter], id == 0 ? Change{} : judge(node, node.samples)});
      for (auto child = children_[id].rbegin(); child != children_[id].rend(); ++child) {
        if (width(nodes()[*child]) > too_narrow) waiting.emplace_back(*child, frame);
      }
    }
    changes.pruned = tree_.is_pruned() || changes.frames.size() < widths.size();
  }

  // The functions that `side` has and the other lacks.
  std::vector<LoneFunction> lone_functions(std::size_t side) const {
    std::vector<std::tuple<int, std::uint32_t, LoneFunction>> ranked;  // with its owner's rank and its depth
    for (const auto& [key, sum] : sum_lone_functions(side)) {
      const Change share = judge(*sum.node, sum.samples);
      const std::optional<FrameOwner> owner = tree_.owner(*sum.node);
      if (!share.is_real() || !owner) continue;
      const std::string threads(sum.node->group == 0 ? "" : tree_.name(nodes()[sum.node->group]));
      ranked.emplace_back(owner == FrameOwner::User    ? 0
                          : owner == FrameOwner::Flink ? 2
                                                       : 1,
                          sum.depth,
                          LoneFunction{std::string(tree_.name(*sum.node)), *owner, threads, share.size()});
    }
    std::ranges::sort(ranked, {}, [](const auto& entry) {
      const auto& [rank, depth, function] = entry;
      return std::tuple(rank, -function.share, depth, std::tie(function.threads, function.function));
    });
    std::vector<LoneFunction> functions(ranked.size());
    std::ranges::transform(ranked, functions.begin(), [](const auto& entry) { return std::get<2>(entry); });
    return functions;
  }

 private:
  struct FunctionSum {
    const Node* node = nullptr;
    Counts samples{};
    std::uint32_t depth = 0;  // of the first
    bool on_path = false;
  };

  const std::vector<Node>& nodes() const { return tree_.nodes(); }

  // In the graph in which it is wider.
  double width(const Node& node) const {
    const auto on = [&](std::size_t side) {
      return node.samples[side] / std::max<double>(1, nodes()[0].samples[side]);
    };
    return std::max(on(kBefore), on(kAfter));
  }

  Change judge(const Node& node, const Counts& samples) const {
    const Counts whole = shares_by_task_ ? tree_.group_samples(node) : nodes()[0].samples;
    const auto on = [&](std::size_t side) {
      return SampledShare{samples[side] / std::max<double>(1, whole[side]), static_cast<double>(whole[side])};
    };
    return compare_shares(on(kBefore), on(kAfter), diff_threshold::kFrames);
  }

  // A recursive function counts once, where it is outermost.
  std::map<std::uint64_t, FunctionSum> sum_lone_functions(std::size_t side) const {
    struct Step {
      std::uint32_t id, depth;
      FunctionSum* leaves = nullptr;
    };
    std::map<std::uint64_t, FunctionSum> sums;
    std::vector<Step> steps{{0, 0}};
    while (!steps.empty()) {
      const Step step = steps.back();
      steps.pop_back();
      if (step.leaves != nullptr) {
        step.leaves->on_path = false;
        continue;
      }
      const Node& node = nodes()[step.id];
      if (step.id != 0 && !tree_.has_function(1 - side, node)) {
        FunctionSum& sum =
            sums.try_emplace(MergedStacks::function_key(node), FunctionSum{&node, {}, step.depth})
                .first->second;
        if (!std::exchange(sum.on_path, true)) {
          sum.samples[side] += node.samples[side];
          steps.push_back({step.id, step.depth, &sum});
        }
      }
      for (const std::uint32_t child : children_[step.id]) steps.push_back({child, step.depth + 1});
    }
    return sums;
  }

  const MergedStacks& tree_;
  bool shares_by_task_;
  // Those wide enough to draw, in the order of their names.
  std::vector<std::vector<std::uint32_t>> children_;
};

}  // namespace

std::optional<StackChanges> compare_stacks(const StackView& before, const StackView& after,
                                           const TaskPairs& tasks) {
  std::optional<StackChanges> changes = choose_sets(before, after);
  if (!changes) return changes;
  const SampleSet& set_before = before.sets[changes->set_before];
  const SampleSet& set_after = after.sets[changes->set_after];
  const bool grouped = names_its_threads(before, set_before) && names_its_threads(after, set_after);
  // More subtasks take more wall-clock samples, but the same work takes the same CPU.
  changes->shares_by_task = grouped && set_after.kind == SampleKind::Wall;

  std::array<std::vector<std::string>, 2> groups;
  if (grouped) groups = group_threads(before, after, tasks);
  const auto side = [&](std::size_t index, const StackView& view, const SampleSet& set) {
    return MergedStacks::Side{view, changes->shares_by_task ? without_jvm_threads(view, set) : set,
                              groups[index]};
  };
  const MergedStacks tree({side(kBefore, before, set_before), side(kAfter, after, set_after)},
                          kNarrowestFrame);

  const TreeComparer comparer(tree, changes->shares_by_task);
  comparer.list_frames(*changes);
  changes->vanished = comparer.lone_functions(kBefore);
  changes->appeared = comparer.lone_functions(kAfter);
  return changes;
}

}  // namespace tmprof
