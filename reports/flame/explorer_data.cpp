#include "reports/flame/explorer_data.h"

#include <fmt/format.h>
#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <set>

#include "analyzer/words/units.h"
#include "parsers/model/hashing.h"
#include "parsers/model/id_index.h"
#include "reports/flame/flame_svg.h"
#include "reports/text/append.h"
#include "reports/text/escape.h"
#include "reports/text/wording.h"

namespace tmprof {
namespace {

using Id = FunctionStacks::Id;

constexpr std::size_t kTaskManagersKeptApart = 20;
constexpr std::size_t kLongestFrameName = 400;
constexpr std::uint32_t kFewestSlices = 24;

// How much each stack matters, with all that it calls. In every set the culprit's, the idle and the other
// samples each weigh the same in all, so that no crowd of parked threads pushes the fault out.
std::vector<std::uint64_t> weigh_stacks(const FunctionStacks& stacks, const SampleFilter& keep) {
  constexpr double kWhole = 1e15;  // integers, so that the order of adding does not matter
  const StackView& view = stacks.view();
  const auto part = [&](const ViewSample& sample) {
    return is_culprit(view, sample) ? 0 : sample.idle ? 1 : 2;
  };
  std::vector<std::uint64_t> weights(stacks.size());
  for (const SampleSet& set : view.sets) {
    std::array<double, 3> totals{1, 1, 1};
    for (const ViewSample& sample : set.samples) totals[part(sample)] += sample.weight;
    for (const ViewSample& sample : set.samples) {
      if (keep && !keep(sample)) continue;
      weights[stacks.of(sample.stack)] +=
          1 + static_cast<std::uint64_t>(sample.weight / totals[part(sample)] * kWhole);
    }
  }
  for (std::size_t id = weights.size() - 1; id > 0; --id) weights[stacks.caller(id)] += weights[id];
  return weights;
}

// The stacks that are sent, numbered from 1, callers first, in an order that depends on names alone.
struct SentStacks {
  std::vector<Id> in_order;
  std::vector<std::uint32_t>
      number;  // by Id; for a stack that is not sent, that of its nearest caller that is
  std::vector<std::uint32_t> depth;  // by Id
  std::vector<bool> cut;             // by Id: not sent
};

SentStacks choose_stacks(const FunctionStacks& stacks, const std::vector<std::uint64_t>& weights,
                         std::size_t most) {
  SentStacks sent{.number = std::vector<std::uint32_t>(stacks.size()),
                  .depth = std::vector<std::uint32_t>(stacks.size()),
                  .cut = std::vector<bool>(stacks.size())};
  std::vector<Id>& ids = sent.in_order;
  for (Id id = 1; id < stacks.size(); ++id) {
    sent.depth[id] = sent.depth[stacks.caller(id)] + 1;
    if (weights[id] > 0) ids.push_back(id);
  }
  if (ids.size() > most) {
    const auto rank = [&](Id id) { return std::pair(~weights[id], sent.depth[id]); };
    std::ranges::nth_element(ids, ids.begin() + most, {}, rank);
    const auto first_dropped = rank(ids[most]);
    std::erase_if(ids, [&](Id id) { return rank(id) >= first_dropped; });
  }

  const auto depth = [&](Id id) { return sent.depth[id]; };
  std::ranges::sort(ids, {}, depth);
  for (auto first = ids.begin(); first != ids.end();) {
    const auto last = std::ranges::upper_bound(first, ids.end(), depth(*first), {}, depth);
    std::ranges::sort(first, last, {}, [&](Id id) {
      return std::pair(sent.number[stacks.caller(id)], stacks.name(stacks.function(id)));
    });
    for (; first != last; ++first) sent.number[*first] = first - ids.begin() + 1;
  }
  for (Id id = 1; id < stacks.size(); ++id) {
    sent.cut[id] = sent.number[id] == 0;
    if (sent.cut[id]) sent.number[id] = sent.number[stacks.caller(id)];
  }
  return sent;
}

// Threads that no filter tells apart.
struct Groups {
  struct Group {
    std::string label;
    std::string_view task;
    int subtask = 0;
    std::string_view taskmanager;
    bool culprit = false;

    bool operator==(const Group&) const = default;
  };

  std::vector<Group> all;
  std::vector<std::uint32_t> of_thread;
  bool merged = false;
};

Groups group_threads(const StackView& view, const ExplorerOptions& options, bool merge_taskmanagers) {
  std::set<std::string_view> apart;
  for (const std::string& name : options.taskmanagers) {
    if (apart.size() < kTaskManagersKeptApart) apart.insert(name);
  }
  Groups groups;
  IdIndex index;
  for (const ViewThread& thread : view.threads) {
    if (apart.size() < kTaskManagersKeptApart) apart.insert(thread.taskmanager);
    const bool merge = merge_taskmanagers && !apart.contains(thread.taskmanager);
    groups.merged = groups.merged || merge;
    const Groups::Group group{group_label(thread, options.grouping), thread.task, merge ? 0 : thread.subtask,
                              merge ? "(the others)" : std::string_view(thread.taskmanager), thread.culprit};
    const std::size_t hash = hash_pair(hash_pair(TextHash{}(group.label), TextHash{}(group.task)),
                                       TextHash{}(group.taskmanager) + group.subtask);
    groups.of_thread.push_back(index.place_of(group, hash, groups.all));
  }
  return groups;
}

struct Row {
  struct Key {
    std::uint32_t group, stack;
    // 1: idle. 2: it goes on in frames that were not sent. 4: outside the episodes. From 8 up: the blamed
    // depth
    std::uint32_t flags;
    std::uint32_t slice;  // of time, from 1; 0 if it has none

    std::pair<std::uint64_t, std::uint64_t> packed() const {
      return {std::uint64_t{group} << 32U | stack, std::uint64_t{flags} << 32U | slice};
    }
    bool operator==(const Key&) const = default;
  };

  Key key;
  std::uint64_t weight;
};

// In no order. A slice of time is `grain` buckets. It gives up once there are more than `most`.
std::vector<Row> sum_rows(const FunctionStacks& stacks, const SampleSet& set, const SentStacks& sent,
                          const Groups& groups, std::uint32_t grain, const SampleFilter& keep,
                          std::size_t most) {
  std::vector<Row> rows;
  IdIndex index;
  for (const ViewSample& sample : set.samples) {
    if (rows.size() > most) break;
    if (keep && !keep(sample)) continue;
    const Id id = stacks.of(sample.stack);
    const bool cut = sent.cut[id] || stacks.is_cut(sample.stack);
    const std::uint32_t blamed_depth =
        sent.depth[stacks.of(sample.guilty_from)] + (stacks.is_cut(sample.guilty_from) ? 1 : 0);
    const std::uint32_t flags =
        (sample.idle ? 1 : 0) + (cut ? 2 : 0) + (sample.in_episode ? 0 : 4) + 8 * blamed_depth;
    const std::uint32_t slice = is_dated(sample) ? sample.bucket / grain + 1 : 0;
    const Row::Key key{groups.of_thread[sample.thread], sent.number[id], flags, slice};
    const std::uint32_t place = index.find_or_add(
        hash_pair(hash_pair(key.group, key.stack), hash_pair(flags, slice)),
        [&](std::uint32_t known) { return rows[known].key == key; },
        [&] {
          rows.push_back({key, 0});
          return rows.size() - 1;
        });
    rows[place].weight += sample.weight;
  }
  return rows;
}

std::string json_text(std::string_view text) {
  std::string out;
  append_json_string(out, shorten(printable(text), kLongestFrameName));
  return out;
}

// Names are sorted, and each gives only what follows the start that it shares with the one before.
std::string encode_stacks(const FunctionStacks& stacks, const SentStacks& sent) {
  std::vector<NameId> functions;
  for (const Id id : sent.in_order) functions.push_back(stacks.function(id));
  std::ranges::sort(functions);
  functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
  std::ranges::sort(functions, {}, [&](NameId function) { return stacks.name(function); });

  std::vector<std::uint32_t> number(stacks.view().symbols->name_count());
  std::vector<std::string> names;
  std::string previous;
  for (const NameId function : functions) {
    std::string name = shorten(printable(stacks.name(function)), kLongestFrameName);
    // ASCII only, since JavaScript counts other characters differently.
    const auto same = [](char a, char b) { return a == b && static_cast<unsigned char>(a) < 0x80; };
    const std::size_t shared = std::ranges::mismatch(name, previous, same).in1 - name.begin();
    number[index_of(function)] = names.size();
    names.push_back(
        fmt::format("[{},{},{}]", shared, json_text(name.substr(shared)), index_of(stacks.owner(function))));
    previous = std::move(name);
  }

  std::vector<std::uint32_t> calls;  // how far its caller is beyond the previous one's; its name
  std::uint32_t previous_caller = 0;
  for (const Id id : sent.in_order) {
    const std::uint32_t caller = sent.number[stacks.caller(id)];
    calls.insert(calls.end(), {caller - previous_caller, number[index_of(stacks.function(id))]});
    previous_caller = caller;
  }
  return fmt::format(R"("names":[{}],"calls":[{}])", fmt::join(names, ","), fmt::join(calls, ","));
}

std::string encode_groups(const Groups& groups) {
  std::vector<std::string> texts, rows;
  tsl::robin_map<std::string_view, std::size_t, TextHash> known;
  const auto text_number = [&](std::string_view text) {
    const auto [entry, added] = known.try_emplace(text, texts.size());
    if (added) texts.push_back(json_text(text));
    return entry->second;
  };
  for (const auto& [label, task, subtask, taskmanager, culprit] : groups.all) {
    const std::array fields{text_number(label), text_number(task), text_number(taskmanager)};
    append_all(rows.emplace_back(), "[", fields[0], ",", fields[1], ",", fields[2], ",", subtask,
               culprit ? ",1]" : ",0]");
  }
  return fmt::format(R"("texts":[{}],"groups":[{}])", fmt::join(texts, ","), fmt::join(rows, ","));
}

std::string encode_set(const SampleSet& set, std::vector<Row>& rows, const std::string& unit) {
  std::ranges::sort(rows, {}, [](const Row& row) { return row.key.packed(); });
  std::string numbers;  // a group is given as the step from the previous one
  std::uint32_t previous_group = 0;
  for (const auto& [row, weight] : rows) {
    append_all(numbers, row.group - previous_group, ",", row.stack, ",", row.flags, ",", row.slice, ",",
               weight, ",");
    previous_group = row.group;
  }
  if (!numbers.empty()) numbers.pop_back();
  const SetNames names = names_of(set);
  return fmt::format(R"({{"title":{},"unit":{},"rows":[{}]}})", json_text(capitalised(names.title)),
                     json_text(unit.empty() ? names.unit : unit), numbers);
}

std::string encode_fills() {
  std::vector<std::string> fills;
  for (const std::optional<FrameOwner> owner : std::initializer_list<std::optional<FrameOwner>>{
           FrameOwner::User, FrameOwner::Flink, FrameOwner::Library, FrameOwner::Jdk, FrameOwner::Native,
           std::nullopt}) {
    fills.push_back(fmt::format(R"(["{}","{}"])", frame_fill(owner, false), frame_fill(owner, true)));
  }
  return fmt::format(R"("fills":[{}])", fmt::join(fills, ","));
}

}  // namespace

ExplorerData make_explorer_data(const FunctionStacks& stacks, const ExplorerOptions& options) {
  const StackView& view = stacks.view();
  const std::vector<std::uint64_t> weights = weigh_stacks(stacks, options.keep);
  SentStacks sent = choose_stacks(stacks, weights, options.most_frames);
  Groups groups = group_threads(view, options, false);
  std::vector<std::vector<Row>> rows(view.sets.size());
  std::uint32_t grain = 1;
  // While it is too large, give up telling every TaskManager apart, then fine times, then the rarest frames.
  for (bool first_try = true;; first_try = false) {
    const std::size_t most = sent.in_order.empty() ? SIZE_MAX : options.most_rows;
    std::size_t count = 0;
    for (std::size_t i = 0; i < rows.size() && count <= most; ++i) {
      rows[i] = sum_rows(stacks, view.sets[i], sent, groups, grain, options.keep, most - count);
      count += rows[i].size();
    }
    if (count <= most) break;
    if (first_try) groups = group_threads(view, options, true);
    if (first_try && groups.merged) continue;
    if (options.buckets / grain >= 2 * kFewestSlices) {
      grain *= 2;
    } else {
      sent = choose_stacks(stacks, weights, sent.in_order.size() / 2);
    }
  }

  std::vector<std::string> sets;
  for (std::size_t i = 0; i < rows.size(); ++i)
    sets.push_back(encode_set(view.sets[i], rows[i], options.unit));
  ExplorerData data{fmt::format(R"({{{},{},{},"slices":{{"from":{},"step":{}}},"sets":[{}]}})",
                                encode_fills(), encode_stacks(stacks, sent), encode_groups(groups),
                                options.from_ms, options.bucket_ms * grain, fmt::join(sets, ","))};
  const auto has_cut = [](const std::vector<Row>& list) {
    return std::ranges::any_of(list, [](const Row& row) { return (row.key.flags & 2) != 0; });
  };
  if (std::ranges::any_of(rows, has_cut))
    data.pruned =
        "To keep the page small, the rarest frames are drawn as [pruned]; their samples still count, but a "
        "search does not find them. ";
  if (grain > 1) {
    data.pruned += fmt::format("A stretch of time is rounded outwards to {}. ",
                               format_duration(options.bucket_ms * grain));
  }
  if (groups.merged) {
    data.pruned += fmt::format("The filters tell the first {} TaskManagers apart; the others are merged.",
                               kTaskManagersKeptApart);
  }
  return data;
}

}  // namespace tmprof
