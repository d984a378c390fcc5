#include "reports/flame/collapsed.h"

#include <algorithm>
#include <map>
#include <utility>

#include "reports/text/escape.h"

namespace tmprof {
namespace {

// The format has no escape for its separator.
std::string as_frame(std::string_view name) {
  std::string frame = printable(name);
  std::ranges::replace(frame, ';', ':');
  return frame;
}

}  // namespace

std::string render_collapsed(const FunctionStacks& stacks, const SampleSet& set,
                             const FlameTreeOptions& options) {
  std::vector<std::string> roots;
  for (const ViewThread& thread : stacks.view().threads) {
    const std::string label = group_label(thread, options.grouping);
    // The spelling of async-profiler, by which readers know a thread from a frame. Threads' ids are merged.
    roots.push_back(label.empty() ? "" : "[" + as_frame(label) + " tid=0]");
  }
  std::map<std::pair<std::string_view, FunctionStacks::Id>, std::uint64_t> weights;
  for (const ViewSample& sample : set.samples) {
    if (!options.keep || options.keep(sample))
      weights[{roots[sample.thread], stacks.of(sample.stack)}] += sample.weight;
  }

  std::vector<std::string> spellings(stacks.view().symbols->name_count());
  std::vector<std::string> lines;
  std::vector<std::string_view> frames;
  for (const auto& [key, weight] : weights) {
    frames.clear();
    for (FunctionStacks::Id id = key.second; id != 0; id = stacks.caller(id)) {
      std::string& spelling = spellings[index_of(stacks.function(id))];
      if (spelling.empty()) spelling = as_frame(stacks.name(stacks.function(id)));
      frames.emplace_back(spelling);
    }
    if (!key.first.empty()) frames.push_back(key.first);
    if (frames.empty()) frames.emplace_back("[no_Java_frame]");
    if (!options.reverse) std::ranges::reverse(frames);
    std::string& line = lines.emplace_back();
    for (const std::string_view frame : frames) line.append(frame).append(";");
    line.back() = ' ';
    line.append(std::to_string(weight)).append("\n");
  }
  std::ranges::sort(lines);
  std::string out;
  for (std::string& line : lines) out += std::exchange(line, {});
  return out;
}

}  // namespace tmprof
