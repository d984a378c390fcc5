#pragma once

#include <tsl/robin_map.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/gc/gc_load.h"
#include "analyzer/job/clock.h"
#include "analyzer/job/history.h"
#include "analyzer/job/jvm_activity.h"
#include "analyzer/job/task.h"
#include "analyzer/rules/playbook.h"
#include "analyzer/stacks/thread_role.h"

namespace tmprof {

// The evidence, measured but not yet judged: what every finding starts from.
struct Incident {
  Incident(const Evidence& read, const RuleBook& rules, const AnalysisOptions& options);
  Incident(const Incident&) = delete;
  Incident& operator=(const Incident&) = delete;

  const Evidence& evidence;
  FrameClasses classes;
  mutable StackReader reader;     // a cache
  std::vector<ThreadRole> roles;  // by ThreadId
  Clock clock;
  History history;
  std::vector<std::optional<GcLoad>> gc;  // by JvmId
  std::vector<JvmActivity> jvms;          // by JvmId
  std::vector<Task> tasks;                // upstream first, where that is known

  const std::string& jvm_name(JvmId jvm) const { return evidence.jvms[index_of(jvm)].name; }
  // The JVM that a resource id means, if any of its files were given.
  std::optional<JvmId> find_jvm(const std::string& taskmanager) const;
  // The share of the incident that the JVM lost to GC, by its log or else its wall profile. Unset: not
  // checked.
  std::optional<double> paused_share(JvmId jvm) const;
  Fact fact(std::string text, std::span<const SourceId> sources) const;

 private:
  tsl::robin_map<std::string, JvmId> jvm_by_name_;
};

}  // namespace tmprof
