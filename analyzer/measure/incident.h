#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/gc/gc_load.h"
#include "analyzer/history/history.h"
#include "analyzer/measure/jvm_activity.h"
#include "analyzer/measure/task.h"
#include "analyzer/stacks/thread_role.h"
#include "analyzer/time/clock.h"
#include "analyzer/time/period.h"

namespace tmprof {

// The evidence, measured over one period but not yet judged: what every finding starts from.
class Incident {
  struct Common;
  std::shared_ptr<Common> common_;  // what does not depend on the period

 public:
  // Over the whole capture. The arguments must outlive it.
  Incident(const Evidence& read, const RuleBook& book, const AnalysisOptions& options);
  Incident(Incident&&) = default;

  // The same JVMs and tasks under the same ids, measured over a part of the capture. Call it on the whole.
  Incident during(Period part) const;

  const Evidence& evidence;
  const RuleBook& rules;
  const unsigned threads;  // that may work on it at once
  const FrameClasses& classes;
  StackReader& reader;                   // a cache
  const std::vector<ThreadRole>& roles;  // by ThreadId
  const Clock& clock;
  const History& history;
  const std::vector<std::optional<GcLoad>>& gc;  // by JvmId

  Period period;
  ById<JvmId, JvmActivity> jvms;
  Tasks tasks;  // upstream first, where that is known

  const std::string& jvm_name(JvmId jvm) const { return evidence.jvms[index_of(jvm)].name; }
  // The JVM that a resource id means, if any of its files were given.
  std::optional<JvmId> find_jvm(const std::string& taskmanager) const;
  // Of all time. A JVM's include those of its container and host.
  const Metrics& series(JvmId jvm) const;
  const Metrics& series(JobId job) const;
  // The share of the period that the JVM lost to GC, by its log or else its wall profile. Unset: not checked.
  std::optional<double> paused_share(JvmId jvm) const { return paused_share(jvm, period); }
  std::optional<double> paused_share(JvmId jvm, const Period& time) const;
  // The source that an event names, if there is one.
  std::vector<SourceId> sources_at(const std::string& path) const;
  Fact fact(std::string text, std::span<const SourceId> sources) const;

 private:
  Incident(std::shared_ptr<Common> common, std::optional<Period> part);
};

}  // namespace tmprof
