#include <algorithm>

#include "embedded/flame_html.h"
#include "reports/html/flame_panel.h"
#include "reports/sections/sections.h"
#include "reports/text/wording.h"

namespace tmprof {
namespace {

// The best set that shows the culprit; without one, all that is not idle in the best set.
PanelState first_view(const StackView& view) {
  for (std::size_t set = 0; set < view.sets.size(); ++set) {
    if (std::ranges::any_of(view.sets[set].samples,
                            [&](const ViewSample& sample) { return is_culprit(view, sample); })) {
      return {.set = set, .culprit_only = true, .fold_flink = true};
    }
  }
  return {.hide_idle = !std::ranges::all_of(view.sets.front().samples, &ViewSample::idle),
          .fold_flink = true};
}

}  // namespace

Markup flame_section(const Diagnosis& diagnosis, const FunctionStacks& stacks) {
  const StackView& view = diagnosis.stacks;
  if (view.sets.empty()) return {};
  const PanelState state = first_view(view);
  const SampleSet& set = view.sets[state.set];
  const auto keep = [&](const ViewSample& sample) {
    return state.culprit_only ? is_culprit(view, sample) : !(state.hide_idle && sample.idle);
  };
  const FlameTree tree =
      build_flame_tree(FunctionStacks(view, state.fold_flink), set,
                       {.keep = keep, .min_share = 1.0 / kPanelWidth, .most_frames = kPanelFrames});
  const std::string subject = state.culprit_only ? "the culprit"
                              : state.hide_idle  ? "all but idle threads"
                                                 : "all threads";
  const FlameStyle style{
      .title = "Flame graph of " + subject,
      .subtitle = capitalised(names_of(set).title) + " of " + subject + ", with Flink's frames folded.",
      .unit = std::string(names_of(set).unit),
      .width = kPanelWidth};

  ExplorerOptions options;
  for (const JvmSummary& jvm : diagnosis.jvms) options.taskmanagers.push_back(jvm.name);
  View section;
  section.html("panel", render_flame_panel(tree, style, make_explorer_data(stacks, options), state));
  return std::move(section).render(embedded::flame_html());
}

}  // namespace tmprof
