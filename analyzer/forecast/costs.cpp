#include "analyzer/forecast/costs.h"

#include <algorithm>
#include <deque>
#include <map>
#include <string_view>
#include <tuple>

#include "analyzer/forecast/throughput.h"
#include "analyzer/thresholds.h"
#include "parsers/model/hashing.h"
#include "parsers/model/id_index.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

void increase(std::optional<double>& sum, double by) { sum = sum.value_or(0) + by; }

double weight_of(const Tally& tally) {
  return tally.count_if([](const Reading&) { return true; });
}

// A CPU profile, or else the samples of wall time that were taken on the CPU.
Tally cpu_samples_of(const Task& task) {
  Tally profile, running;
  for (const Subtask& subtask : task.subtasks) {
    profile.add(subtask.samples.cpu);
    for (const Tally* tally : {&subtask.samples.wall, &subtask.samples.dumps}) {
      for (const Observation& seen : tally->observations()) {
        if (seen.reading->working() && !seen.reading->blocked) running.add(seen, tally->sources().front());
      }
    }
  }
  if (weight_of(profile) > 0) return profile;
  return running.total() >= threshold::kSamplesForHigh ? running : Tally();
}

// A ResourceCost whose names are not yet copied: a large profile has one for each of 100,000 functions.
struct CostRow {
  const Task* task = nullptr;
  std::string_view operator_class, function;
  std::optional<double> cpu_cores, cpu_share, allocation_mb_per_s, allocation_share;
};

class CostTable {
 public:
  explicit CostTable(const Incident& incident) : incident_(incident) {}

  // Tasks are weighed by their threads' CPU clocks where all have one, and else by their samples.
  void add_cpu(const std::vector<const Task*>& tasks) {
    const bool clocked =
        std::ranges::all_of(tasks, [](const Task* task) { return cpu_cores_of(*task).has_value(); });
    for (const Task* task : tasks) {
      const Tally samples = cpu_samples_of(*task);
      const auto cores = cpu_cores_of(*task);
      add_cpu(task, samples, cores, clocked);
    }
    if (!rows_.empty()) return;
    for (const JvmActivity& jvm : incident_.jvms) add_cpu(nullptr, jvm.unnamed.cpu, std::nullopt, false);
  }

  // A JVM's samples divide up the rate that its GC log gives.
  void add_allocation(const std::vector<const Task*>& tasks) {
    for (const JvmId jvm : incident_.jvms.ids()) {
      const Tally& samples = incident_.jvms[jvm].allocations;
      const auto& gc = incident_.gc[index_of(jvm)];
      const std::optional<double> mb_per_s = gc ? gc->summary.allocation_mb_per_s : std::nullopt;
      const double all = weight_of(samples);
      if (all <= 0) continue;
      std::map<ThreadId, const Task*> owners;
      for (const Task* task : tasks) {
        for (const Subtask& subtask : task->subtasks) {
          for (const ThreadId thread : subtask.threads) {
            if (subtask.jvm == jvm) owners[thread] = task;
          }
        }
      }
      for (const Observation& seen : samples.observations()) {
        const std::string_view name = incident_.roles[index_of(seen.thread)].subtask.task;
        const auto named = std::ranges::find(tasks, name, &Task::name);
        const Task* task = owners.contains(seen.thread) ? owners[seen.thread]
                           : named != tasks.end()       ? *named
                                                        : nullptr;
        if (task == nullptr && !name.empty()) continue;
        // The innermost frame is the class that was allocated.
        CostRow& cost =
            row(task, incident_.reader.read(incident_.classes.symbols().caller(seen.reading->stack)));
        increase(cost.allocation_share, seen.weight);
        if (mb_per_s) increase(cost.allocation_mb_per_s, *mb_per_s * seen.weight / all);
      }
    }
  }

  std::vector<ResourceCost> finish() && {
    for (const auto share : {&CostRow::cpu_share, &CostRow::allocation_share}) {
      double all = 0;
      for (const CostRow& cost : rows_) all += (cost.*share).value_or(0);
      for (CostRow& cost : rows_) {
        if (const auto weight = cost.*share) cost.*share = all > 0 ? *weight / all : 0;
      }
    }
    const auto kept = rows_.begin() + std::min(rows_.size(), Diagnosis::kMostFunctions);
    std::ranges::partial_sort(rows_, kept, {}, [this](const CostRow& cost) {
      return std::tuple(-std::max(cost.cpu_share, cost.allocation_share).value_or(0), job_name(cost.task),
                        task_name(cost.task), cost.operator_class, cost.function);
    });
    std::vector<ResourceCost> costs;
    for (auto cost = rows_.begin(); cost != kept; ++cost) {
      costs.push_back({std::string(job_name(cost->task)), std::string(task_name(cost->task)),
                       std::string(cost->operator_class), std::string(cost->function), cost->cpu_cores,
                       cost->cpu_share, cost->allocation_mb_per_s, cost->allocation_share});
    }
    return costs;
  }

 private:
  void add_cpu(const Task* task, const Tally& samples, std::optional<double> cores, bool by_cores) {
    const double all = weight_of(samples);
    for (const Observation& seen : samples.observations()) {
      if (seen.weight <= 0) continue;
      CostRow& cost = row(task, *seen.reading);
      if (cores) increase(cost.cpu_cores, *cores * seen.weight / all);
      increase(cost.cpu_share, by_cores ? cores.value_or(0) * seen.weight / all : seen.weight);
    }
  }

  std::string_view job_name(const Task* task) const {
    return task != nullptr && task->job ? std::string_view(incident_.history.jobs[*task->job].summary.name)
                                        : "";
  }
  static std::string_view task_name(const Task* task) {
    return task != nullptr ? std::string_view(task->name) : "";
  }

  CostRow& row(const Task* task, const Reading& reading) {
    const Symbols& symbols = incident_.classes.symbols();
    const auto name_of = [&](std::optional<FrameId> frame) {
      return frame ? symbols.name(symbols.frame(*frame).function) : std::string_view();
    };
    const std::string_view function = name_of(reading.user_frame), entry = name_of(reading.entry_frame);
    const std::string_view operator_class =
        entry.substr(0, std::min(scan::search(entry, "$$Lambda"), entry.rfind('.')));
    const auto is_it = [&](std::uint32_t place) {
      const CostRow& known = rows_[place];
      return known.task == task && known.function == function && known.operator_class == operator_class;
    };
    const std::size_t hash =
        hash_pair(std::hash<const Task*>{}(task), TextHash{}(function) + TextHash{}(operator_class));
    return rows_[index_.find_or_add(hash, is_it, [&] {
      rows_.push_back({task, operator_class, function});
      return rows_.size() - 1;
    })];
  }

  const Incident& incident_;
  std::deque<CostRow> rows_;
  IdIndex index_;
};

}  // namespace

std::vector<ResourceCost> measure_costs(const Incident& incident, const std::vector<const Task*>& tasks) {
  CostTable table(incident);
  table.add_cpu(tasks);
  table.add_allocation(tasks);
  return std::move(table).finish();
}

}  // namespace tmprof
