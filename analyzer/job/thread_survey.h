// One pass over all dumps and profiles, which sorts their samples by the thread that they are of.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/job/jvm_activity.h"
#include "analyzer/stacks/thread_role.h"

namespace tmprof {

struct Incident;

enum class Measure : std::uint8_t { Dumps, Wall, Cpu };

Tally& tally_of(Samples& samples, Measure measure);

// A thread that runs a subtask, in one kind of evidence.
struct Track {
  JvmId jvm{};
  Measure measure = Measure::Dumps;
  ThreadRole role;
  std::vector<ThreadId> threads;  // several where only some dumps give its OS id
  Tally tally;
  std::optional<double> cpu_cores;
  double lifetime_cpu_cores = 0;
  std::optional<double> age_s;  // in the last dump
};

struct ThreadSurvey {
  std::vector<JvmActivity> jvms;  // by JvmId
  std::vector<Track> tracks;
};

// Needs the incident's evidence, reader, roles and clock.
ThreadSurvey survey_threads(const Incident& incident);

}  // namespace tmprof
