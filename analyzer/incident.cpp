#include "analyzer/incident.h"

#include <tsl/robin_set.h>

#include "analyzer/job/load.h"
#include "analyzer/job/task_builder.h"
#include "analyzer/job/thread_survey.h"

namespace tmprof {

Incident::Incident(const Evidence& read, const RuleBook& rules, const AnalysisOptions& options)
    : evidence(read),
      classes(*read.symbols, rules, options.user_packages),
      reader(classes),
      roles(thread_roles(*read.symbols)),
      clock(read, options),
      history(read_history(read, clock)),
      gc(measure_gc(read, clock)) {
  for (std::size_t i = 0; i < read.jvms.size(); ++i) jvm_by_name_.try_emplace(read.jvms[i].name, JvmId(i));
  for (std::size_t i = 0; i < read.jvms.size(); ++i) {
    for (const std::string& alias : read.jvms[i].aliases) jvm_by_name_.try_emplace(alias, JvmId(i));
  }
  ThreadSurvey survey = survey_threads(*this);
  jvms = std::move(survey.jvms);
  tasks = build_tasks(*this, survey.tracks);
  judge_load(tasks);
}

std::optional<JvmId> Incident::find_jvm(const std::string& taskmanager) const {
  const auto found = jvm_by_name_.find(taskmanager);
  return found == jvm_by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> Incident::paused_share(JvmId jvm) const {
  const std::optional<GcLoad>& load = gc[index_of(jvm)];
  return load && load->summary.paused_share ? load->summary.paused_share : jvms[index_of(jvm)].paused_by_wall;
}

Fact Incident::fact(std::string text, std::span<const SourceId> sources) const {
  constexpr std::size_t kFilesNamed = 3;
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
