#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <span>

#include "analyzer/forecast/throughput.h"
#include "analyzer/packed_map.h"
#include "analyzer/summary/summaries.h"
#include "analyzer/summary/task_time.h"

namespace tmprof {
namespace {

std::uint64_t whole(double samples) { return static_cast<std::uint64_t>(std::min(samples, 1e18)); }

SubtaskSummary summarize(const Subtask& subtask) {
  SubtaskSummary summary{subtask.index, subtask.taskmanager,    subtask.load,
                         subtask.busy,  subtask.back_pressured, subtask.cpu_cores};
  summary.records_in = subtask.records_in;
  summary.samples = whole(subtask.sample_count());
  return summary;
}

void split_time(const Task& task, TaskSummary& summary) {
  const TaskTime time(task);
  summary.samples = whole(time.samples().total());
  if (summary.samples == 0) return;
  std::map<Cause, CauseTime> causes;
  for (const Observation& seen : time.samples().observations()) {
    if (!seen.reading->working()) continue;
    CauseTime& cause = causes.try_emplace(seen.reading->cause, CauseTime{seen.reading->cause}).first->second;
    (seen.reading->blocked ? cause.blocked : cause.on_cpu) += time.share(seen);
  }
  if (const double paused = time.share(Activity::GcPause); paused > 0)
    causes[Cause::Gc] = {Cause::Gc, 0, paused};
  double accounted = summary.blocked_on_output = time.share(Activity::BlockedOnOutput);
  for (const auto& [cause, shares] : causes) {
    summary.time.push_back(shares);
    accounted += shares.on_cpu + shares.blocked;
  }
  summary.waiting = std::max(0.0, 1 - accounted);
  std::stable_sort(summary.time.begin(), summary.time.end(), [](const CauseTime& a, const CauseTime& b) {
    return a.on_cpu + a.blocked > b.on_cpu + b.blocked;
  });
}

// A FunctionCost whose names are not yet copied: a large profile has one for each of 100,000 functions.
struct FunctionRow {
  FrameId frame{};
  Cause cause = Cause::UserCpu;
  std::string_view task;
  double on_cpu = 0, blocked = 0;
  std::uint64_t samples = 0, cpu_samples = 0;
};

std::uint64_t function_key(const Symbols& symbols, FrameId frame, Cause cause) {
  return std::uint64_t{index_of(symbols.frame(frame).function)} << 32U | index_of(cause);
}

// The costs of one task's functions, or of the threads that a profile does not name.
class FunctionTable {
 public:
  FunctionTable(const Symbols& symbols, std::string_view task, std::deque<FunctionRow>& rows)
      : symbols_(symbols), task_(task), rows_(rows) {}

  void add_time(const TaskTime& time) {
    for (const Observation& seen : time.samples().observations()) {
      if (FunctionRow* cost = row(*seen.reading)) {
        (seen.reading->blocked ? cost->blocked : cost->on_cpu) += time.share(seen);
        cost->samples += whole(seen.weight);
      }
    }
  }

  void add_cpu(const Tally& cpu) {
    for (const Observation& seen : cpu.observations()) {
      if (FunctionRow* cost = row(*seen.reading)) cost->cpu_samples += whole(seen.weight);
    }
  }

 private:
  FunctionRow* row(const Reading& reading) {
    if (!reading.working() || !reading.user_frame) return nullptr;
    const FrameId frame = *reading.user_frame;
    const auto [slot, added] = slots_.try_emplace(function_key(symbols_, frame, reading.cause), rows_.size());
    if (added) rows_.push_back({frame, reading.cause, task_});
    FunctionRow& cost = rows_[slot->second];
    if (symbols_.frame(cost.frame).file == NameId::None && symbols_.frame(frame).file != NameId::None)
      cost.frame = frame;
    return &cost;
  }

  const Symbols& symbols_;
  std::string_view task_;
  std::deque<FunctionRow>& rows_;
  PackedMap<std::size_t> slots_;
};

// CPU samples without a thread belong to the task in which their function costs most.
void place_cpu_samples(const Symbols& symbols, const Tally& cpu, std::deque<FunctionRow>& rows) {
  std::deque<FunctionRow> unplaced;
  FunctionTable(symbols, "", unplaced).add_cpu(cpu);
  if (unplaced.empty()) return;
  PackedMap<FunctionRow*> costliest;
  for (FunctionRow& row : rows) {
    FunctionRow*& best = costliest[function_key(symbols, row.frame, row.cause)];
    if (best == nullptr || row.samples > best->samples) best = &row;
  }
  for (const FunctionRow& row : unplaced) {
    if (FunctionRow* best = costliest[function_key(symbols, row.frame, row.cause)])
      best->cpu_samples += row.cpu_samples;
  }
}

}  // namespace

std::vector<TaskSummary> summarize_tasks(const Incident& incident, const Decision& decision) {
  std::vector<TaskSummary> summaries;
  for (const Task& listed : incident.tasks) {
    const Task& task = decision.measure_of(listed, incident).tasks[listed.id];
    TaskSummary& summary = summaries.emplace_back();
    if (task.job) summary.job = incident.history.jobs[*task.job].summary.name;
    if (task.job) summary.job_id = incident.history.jobs[*task.job].summary.id;
    summary.name = task.name;
    summary.parallelism = task.parallelism;
    summary.load = task.load;
    summary.inputs = task.inputs;
    for (const Subtask& subtask : task.subtasks) summary.subtasks.push_back(summarize(subtask));
    split_time(task, summary);
    const Incident& measured = decision.measure_of(task, incident);
    measure_task(measured, measured.tasks[task.id], summary);
    const auto ruling = task.job ? decision.jobs.find(*task.job) : decision.jobs.end();
    if (ruling != decision.jobs.end() && ruling->second.status == Status::Healthy)
      summary.needed_parallelism = needed_parallelism(incident, task);
  }
  for (const Fault& fault : decision.faults) {
    if (fault.task && fault.finding.severity == Severity::Bottleneck)
      summaries[index_of(*fault.task)].culprit = true;
  }
  return summaries;
}

std::vector<FunctionCost> summarize_functions(const Incident& incident, const Scope& scope,
                                              const Decision& decision) {
  const Symbols& symbols = incident.classes.symbols();
  std::deque<FunctionRow> rows;
  for (const Task* listed : scope.tasks()) {
    const Task& task = decision.measure_of(*listed, incident).tasks[listed->id];
    FunctionTable table(symbols, task.name, rows);
    table.add_time(TaskTime(task));
    for (const Subtask& subtask : task.subtasks) table.add_cpu(subtask.samples.cpu);
  }
  Samples unnamed;
  for (const JvmActivity& jvm : incident.jvms) unnamed.add(jvm.unnamed);
  if (rows.empty()) {
    FunctionTable table(symbols, "", rows);
    table.add_time(TaskTime(unnamed.wall));
    table.add_cpu(unnamed.cpu);
  } else {
    place_cpu_samples(symbols, unnamed.cpu, rows);
  }

  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  const auto kept = order.begin() + std::min(order.size(), Diagnosis::kMostFunctions);
  std::ranges::partial_sort(order, kept, std::greater(), [&](std::size_t i) {
    return std::tuple(rows[i].on_cpu + rows[i].blocked, rows[i].cpu_samples, ~i);
  });
  std::vector<FunctionCost> costs;
  for (const std::size_t i : std::span(order.begin(), kept)) {
    const FunctionRow& row = rows[i];
    costs.push_back({incident.classes.location(row.frame), std::string(row.task), row.cause, row.on_cpu,
                     row.blocked, row.samples, row.cpu_samples});
  }
  return costs;
}

}  // namespace tmprof
