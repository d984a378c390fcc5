// The detectors. Each looks at the incident for one kind of trouble; decide() puts their findings in order.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/incident.h"
#include "analyzer/model/finding.h"

namespace tmprof {

// A finding and what it points at. A detector gives the chain from the cause up to the task or JVM that
// suffers; decide() adds what follows for the job, and the advice.
struct Fault {
  Finding finding;
  std::optional<std::size_t> job;   // index into History::jobs
  std::optional<std::size_t> task;  // index into Incident::tasks
  std::vector<JvmId> jvms;
  std::optional<Cause> sampled_cause;    // of the task's samples that the flame graph should mark
  std::vector<std::string> rule_advice;  // what the rule for the library at fault has to say
  // Playbook entries to advise from, after the one that finding.id names.
  std::vector<std::string> more_plays;
  // What the evidence adds to the job's settings; see Circumstances.
  Circumstances circumstances;
};

using Faults = std::vector<Fault>;

// Names the task, and its job, in the fault and its finding.
void point_at(Fault& fault, const Incident& incident, std::size_t task);

// With cause `gc` where pauses or a full heap explain the loss.
Faults find_lost_taskmanagers(const Incident& incident);
Faults find_gc_trouble(const Incident& incident);
Faults find_deadlocks(const Incident& incident);
Faults find_crash_loops(const Incident& incident);
Faults find_saturated_tasks(const Incident& incident);
// For one job in which nothing else is wrong: a bottleneck if its checkpoints are slow for a reason of their
// own.
std::optional<Fault> find_slow_checkpoints(const Incident& incident, std::optional<std::size_t> job);
// Notes and warnings. `bottlenecks` are the faults found so far, which may explain what is seen.
Faults find_watermark_trouble(const Incident& incident, const Faults& bottlenecks);
Faults find_log_notes(const Incident& incident);

}  // namespace tmprof
