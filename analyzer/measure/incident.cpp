#include "analyzer/measure/incident.h"

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include "analyzer/measure/load.h"
#include "analyzer/measure/task_list.h"
#include "analyzer/measure/task_samples.h"
#include "analyzer/measure/thread_survey.h"
#include "analyzer/measure/track_matcher.h"
#include "analyzer/series/metric_index.h"
#include "analyzer/thresholds.h"
#include "parsers/model/parallel.h"

namespace tmprof {

struct Incident::Common {
  Common(const Evidence& read, const RuleBook& book, const AnalysisOptions& options)
      : evidence(read),
        rules(book),
        threads(affordable_threads(options.threads)),
        classes(*read.symbols, rules, options),
        reader(classes),
        roles(thread_roles(*read.symbols)),
        clock(read, options),
        history(read_history(read, clock)),
        metrics(read, clock),
        jvm_series(read.jvms.size()) {
    for (std::size_t i = 0; i < read.jvms.size(); ++i) jvm_by_name.try_emplace(read.jvms[i].name, JvmId(i));
    for (std::size_t i = 0; i < read.jvms.size(); ++i) {
      for (const std::string& alias : read.jvms[i].aliases) jvm_by_name.try_emplace(alias, JvmId(i));
    }
    for (const auto& [name, series] : metrics.taskmanagers()) {
      const auto jvm = jvm_by_name.find(std::string(name));
      if (jvm == jvm_by_name.end()) continue;
      for (const Metric& metric : series.all()) jvm_series[jvm->second].add(metric);
    }
    gc = measure_gc(read, clock, jvm_series);
    add_metered_jobs(evidence, clock, metrics, history);
  }

  const Evidence& evidence;
  const RuleBook& rules;
  unsigned threads;
  FrameClasses classes;
  StackReader reader;
  std::vector<ThreadRole> roles;
  Clock clock;
  History history;
  std::vector<std::optional<GcLoad>> gc;
  MetricIndex metrics;
  ById<JvmId, Metrics> jvm_series;
  tsl::robin_map<std::string, JvmId> jvm_by_name;

  // From the whole capture.
  Tasks listed;  // without samples
  TrackOwners owners;
};

Incident::Incident(const Evidence& read, const RuleBook& book, const AnalysisOptions& options)
    : Incident(std::make_shared<Common>(read, book, options), std::nullopt) {}

Incident::Incident(std::shared_ptr<Common> common, std::optional<Period> part)
    : common_(std::move(common)),
      evidence(common_->evidence),
      rules(common_->rules),
      threads(common_->threads),
      classes(common_->classes),
      reader(common_->reader),
      roles(common_->roles),
      clock(common_->clock),
      history(common_->history),
      gc(common_->gc),
      period(part ? std::move(*part) : Period::whole(clock.window())) {
  ThreadSurvey survey = survey_threads(*this);
  jvms = std::move(survey.jvms);
  if (period.is_whole()) {
    common_->listed = list_tasks(*this, common_->metrics, survey.tracks);
    common_->owners = match_tracks(*this, survey.tracks, common_->listed);
    list_unseen_subtasks(common_->listed);
  }
  tasks = common_->listed;
  sample_tasks(*this, std::move(survey.tracks), common_->owners, tasks);
  judge_load(tasks, period);
  // A subtask whose JVM is mostly paused falls behind its siblings whatever data it is dealt.
  const auto lags_by_itself = [&](const Subtask& subtask) {
    return subtask.load == Load::Saturated &&
           !(subtask.jvm && paused_share(*subtask.jvm) >= threshold::kGcCertain);
  };
  for (Task& task : tasks) task.skewed = task.skewed && std::ranges::any_of(task.subtasks, lags_by_itself);
}

Incident Incident::during(Period part) const {
  Incident slice(common_, std::move(part));
  lend_undated_samples(tasks, slice.tasks);
  return slice;
}

std::optional<JvmId> Incident::find_jvm(const std::string& taskmanager) const {
  const auto found = common_->jvm_by_name.find(taskmanager);
  return found == common_->jvm_by_name.end() ? std::nullopt : std::optional(found->second);
}

const Metrics& Incident::series(JvmId jvm) const { return common_->jvm_series[jvm]; }

const Metrics& Incident::series(JobId job) const {
  for (const MetricIndex::Owner& owner : common_->metrics.jobs()) {
    if (job_of(history, *owner.latest) == job) return owner.metrics;
  }
  return kNoMetrics;
}

std::optional<double> Incident::paused_share(JvmId jvm, const Period& time) const {
  const std::optional<GcLoad>& load = gc[index_of(jvm)];
  if (!load || !load->summary.paused_share) return jvms[jvm].paused_by_wall;
  if (time.is_whole() || !load->is_dated() || load->timeline.runs().empty())
    return load->summary.paused_share;
  double lost_ms = 0;
  for (const TimeWindow& window : time.windows()) lost_ms += load->timeline.measure(window).lost_ms;
  return lost_ms / static_cast<double>(std::max<std::int64_t>(time.length_ms(), 1));
}

std::vector<SourceId> Incident::sources_at(const std::string& path) const {
  const auto source = std::ranges::find(evidence.sources, path, &Source::path);
  if (source == evidence.sources.end()) return {};
  return {static_cast<SourceId>(source - evidence.sources.begin())};
}

Fact Incident::fact(std::string text, std::span<const SourceId> sources) const {
  constexpr std::size_t kFilesNamed = 100;
  Fact fact{std::move(text)};
  tsl::robin_set<std::string_view> seen;
  for (const SourceId source : sources) {
    const std::string& path = evidence.source(source).path;
    if (seen.insert(path).second && fact.files.size() < kFilesNamed) fact.files.push_back(path);
  }
  fact.file_count = seen.size();
  return fact;
}

}  // namespace tmprof
