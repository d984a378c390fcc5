#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analyzer/words/units.h"
#include "parsers/text/scan.h"
#include "reports/charts/task_charts.h"
#include "reports/text/escape.h"

namespace tmprof {
namespace {

constexpr std::size_t kMostNodes = 60;
constexpr double kNodeWidth = 168, kNodeHeight = 64;
constexpr double kColumnGap = 78, kRowGap = 34, kGraphMargin = 6, kTop = 24;

struct Place {
  std::size_t column = 0;
  double x = 0, y = 0;
};
using Places = std::map<std::size_t, Place>;  // by index into the tasks

// All of a small job; of a large one, the tasks fewest edges away from the culprit.
Places choose_tasks(const std::vector<TaskSummary>& tasks, const std::vector<std::size_t>& members) {
  std::multimap<std::size_t, std::size_t> neighbours;
  std::vector<std::size_t> queue;
  for (const std::size_t task : members) {
    if (tasks[task].culprit) queue.push_back(task);
    for (const TaskInput& input : tasks[task].inputs)
      neighbours.insert({{task, input.task}, {input.task, task}});
  }
  Places places;
  for (std::size_t next = 0; next < queue.size() && places.size() < kMostNodes; ++next) {
    if (!places.try_emplace(queue[next]).second) continue;
    const auto [first, last] = neighbours.equal_range(queue[next]);
    for (auto edge = first; edge != last; ++edge) queue.push_back(edge->second);
  }
  for (const std::size_t task : members) {
    if (places.size() < kMostNodes) places.try_emplace(task);
  }
  return places;
}

// Each task stands right of its inputs, and a source just left of its first reader.
void assign_columns(const std::vector<TaskSummary>& tasks, Places& places) {
  for (std::size_t round = 0; round < places.size(); ++round) {
    for (auto& [task, place] : places) {
      for (const TaskInput& input : tasks[task].inputs) {
        const auto from = places.find(input.task);
        // The cap ends a cycle, which an iteration has.
        if (from != places.end())
          place.column = std::min(std::max(place.column, from->second.column + 1), places.size());
      }
    }
  }
  std::map<std::size_t, std::size_t> first_reader;
  for (const auto& [task, place] : places) {
    for (const TaskInput& input : tasks[task].inputs) {
      std::size_t& column = first_reader.try_emplace(input.task, place.column).first->second;
      column = std::min(column, place.column);
    }
  }
  for (auto& [task, place] : places) {
    if (place.column == 0 && first_reader.contains(task)) place.column = first_reader[task] - 1;
  }
}

// Within a column, tasks follow the height of their inputs, which keeps most edges from crossing.
Box arrange(const std::vector<TaskSummary>& tasks, Places& places) {
  std::map<std::size_t, std::vector<std::size_t>> columns;
  std::size_t rows = 0;
  for (const auto& [task, place] : places) {
    columns[place.column].push_back(task);
    rows = std::max(rows, columns[place.column].size());
  }
  const auto input_height = [&](std::size_t task) {
    double sum = 0;
    for (const TaskInput& input : tasks[task].inputs)
      sum += places.contains(input.task) ? places[input.task].y : 0;
    return tasks[task].inputs.empty() ? 1e9 : sum / tasks[task].inputs.size();
  };
  double x = kGraphMargin;
  for (auto& [column, members] : columns) {
    std::ranges::stable_sort(members, {}, input_height);
    double y = kTop + (rows - members.size()) * (kNodeHeight + kRowGap) / 2;
    for (const std::size_t task : members) {
      places[task].x = x;
      places[task].y = y;
      y += kNodeHeight + kRowGap;
    }
    x += kNodeWidth + kColumnGap;
  }
  return {0, 0, x - kColumnGap + kGraphMargin,
          kTop + rows * (kNodeHeight + kRowGap) - kRowGap / 2 + kGraphMargin};
}

void draw_edge(Canvas& canvas, const Place& from, const Place& to, std::string_view ship_strategy) {
  const double x1 = from.x + kNodeWidth, y1 = from.y + kNodeHeight / 2, x2 = to.x - 3,
               y2 = to.y + kNodeHeight / 2;
  const auto curve = [](double ax, double bx, double ay, double by) {
    return fmt::format("C{0:.0f} {1:.0f} {0:.0f} {3:.0f} {2:.0f} {3:.0f}", (ax + bx) / 2, ay, bx, by);
  };
  std::string data = fmt::format("M{:.0f} {:.0f}", x1, y1);
  double label_y = (y1 + y2) / 2;
  if (x2 - x1 > 0 && x2 - x1 <= kColumnGap) {
    data += curve(x1, x2 - 6, y1, y2);
  } else {
    // Past other columns it keeps to the gap beneath a row.
    label_y = std::max(from.y, to.y) + kNodeHeight + kRowGap / 4;
    data += curve(x1, x1 + kColumnGap / 2, y1, label_y) + fmt::format("H{:.0f}", x2 - kColumnGap / 2) +
            curve(x2 - kColumnGap / 2, x2 - 6, label_y, y2);
  }
  canvas.path(data + "h6m-6 -4l6 4-6 4", colour::kGrey, R"(stroke-width="1.5")");
  const std::string label = scan::lower_case(ship_strategy);
  canvas.text(to.x - kColumnGap / 2, label_y - 7, fit_text(label, kColumnGap),
              {.anchor = "middle", .faint = true});
}

std::string describe_load(const TaskSummary& task) {
  if (task.load == Load::Saturated && !task.subtasks.empty()) {
    const auto saturated = std::ranges::count(task.subtasks, Load::Saturated, &SubtaskSummary::load);
    if (saturated > 0)
      return fmt::format("{} of {} saturated", format_count(saturated), format_count(count_subtasks(task)));
  }
  const std::string label = load_look(task.load).label;
  return task.load == Load::Waiting ? "waiting" : label.substr(0, label.find(','));
}

void draw_node(Canvas& canvas, const TaskSummary& task, const Place& place) {
  const LegendEntry look = load_look(task.load);
  if (task.culprit) {
    canvas.rect({place.x - 4, place.y - 4, kNodeWidth + 8, kNodeHeight + 8}, "none", "",
                R"(rx="5" stroke="currentColor" stroke-width="2")");
    canvas.text(place.x + kNodeWidth / 2, place.y - 9, "▼ CULPRIT", {.anchor = "middle", .bold = true});
  }
  canvas.patch({place.x, place.y, kNodeWidth, kNodeHeight}, look, task.name + ": " + look.label,
               task.culprit ? R"(rx="2" class="culprit")" : R"(rx="2")");

  const double room = kNodeWidth - 20;
  std::string first = printable(task.name), second;
  if (const std::size_t gap = fit_text(first, room).rfind(' ');
      text_width(first) > room && gap != std::string::npos) {
    second = first.substr(gap + 1);
    first.resize(gap);
  }
  const TextLook name{
      .anchor = "middle", .fill = look.swatch == Swatch::Dashed ? "" : ink_on(look.fill), .bold = true};
  const double middle = place.x + kNodeWidth / 2;
  canvas.text(middle, place.y + (second.empty() ? 27 : 19), fit_text(first, room), name);
  if (!second.empty()) canvas.text(middle, place.y + 35, fit_text(second, room), name);

  canvas.text(middle, place.y + (second.empty() ? 46 : 54), describe_load(task),
              {.anchor = "middle", .fill = name.fill});
}

}  // namespace

JobGraph draw_job_graph(const std::vector<TaskSummary>& tasks, const TaskSummary& member) {
  std::vector<std::size_t> members;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (in_same_job(tasks[i], member)) members.push_back(i);
  }
  if (std::ranges::all_of(members, [&](std::size_t task) { return tasks[task].inputs.empty(); })) return {};

  Places places = choose_tasks(tasks, members);
  assign_columns(tasks, places);
  const Box bounds = arrange(tasks, places);
  Canvas canvas(bounds.width, Fit::Fixed);
  for (const auto& [task, place] : places) {
    for (const TaskInput& input : tasks[task].inputs) {
      if (places.contains(input.task)) draw_edge(canvas, places.at(input.task), place, input.ship_strategy);
    }
  }
  for (const auto& [task, place] : places) draw_node(canvas, tasks[task], place);
  return {canvas.finish(bounds.height, "The job graph, from sources on the left to sinks on the right"),
          members.size() - std::min(members.size(), places.size())};
}

}  // namespace tmprof
