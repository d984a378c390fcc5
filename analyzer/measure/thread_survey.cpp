#include "analyzer/measure/thread_survey.h"

#include <algorithm>

#include "analyzer/measure/incident.h"
#include "analyzer/packed_map.h"
#include "analyzer/thresholds.h"
#include "parsers/model/parallel.h"

namespace tmprof {
namespace {

bool tells_of_a_helper(const Reading& reading) {
  const Landmarks& landmarks = reading.landmarks;
  if (landmarks.has(Landmark::Upload) || landmarks.has(Landmark::GcWork)) return true;
  return reading.working() && (reading.user_frame || reading.call != nullptr) &&
         !landmarks.has(Landmark::Accept);
}

// Cores used between the first and the last reading of a CPU clock.
class CpuMeter {
 public:
  void read(double cpu_ms, std::optional<double> at_s) {
    if (cpu_ms < 0 || !at_s) return;
    if (!first_ || cpu_ms < last_.cpu_ms || *at_s < last_.at_s) first_ = Point{cpu_ms, *at_s};
    last_ = {cpu_ms, *at_s};
  }

  std::optional<double> cores() const {
    constexpr double kShortestSpanS = 2;
    if (!first_ || last_.at_s - first_->at_s < kShortestSpanS) return std::nullopt;
    return std::min(1.0, (last_.cpu_ms - first_->cpu_ms) / 1000 / (last_.at_s - first_->at_s));
  }

 private:
  struct Point {
    double cpu_ms = 0, at_s = 0;
  };
  std::optional<Point> first_;
  Point last_;
};

std::uint32_t seconds_of(std::optional<std::int64_t> time_ms) {
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(time_ms.value_or(0) / 1000, 0, UINT32_MAX));
}

void note_time(Track& track, const Observation& seen) {
  const std::optional<std::int64_t> time_ms = seen.time_ms();
  if (!time_ms) return;
  if (!track.seen) track.seen = {*time_ms, *time_ms};
  track.seen = {std::min(track.seen->from_ms, *time_ms), std::max(track.seen->to_ms, *time_ms)};
}

class JvmSurveyor {
 public:
  JvmSurveyor(const Incident& incident, JvmId jvm, JvmActivity& activity)
      : incident_(incident), symbols_(*incident.evidence.symbols), jvm_(jvm), activity_(activity) {}

  void add(const ThreadDump& dump) {
    // Two vertices, or two jobs, may give their threads one name. Dumps list threads in the order of their
    // birth.
    namesakes_.clear();
    const std::uint32_t time_s = seconds_of(incident_.clock.place(dump.time, dump.source));
    double busiest_collector_ms = -1;
    bool concurrent = false;
    for (const ThreadSnapshot& thread : dump.threads) {
      const ThreadRole& role = incident_.roles[index_of(thread.thread)];
      if (role.kind == ThreadKind::Canceler) activity_.cancelling = true;
      concurrent |= role.kind == ThreadKind::ConcurrentGc;
      if (role.kind == ThreadKind::GcWorker || role.kind == ThreadKind::VmThread) {
        busiest_collector_ms = std::max(busiest_collector_ms, thread.cpu_ms);
      }
      const Observation seen{&incident_.reader.read(thread.stack, stopped_state(thread)), 1, thread.thread,
                             time_s};
      if (!role.runs_subtask()) {
        if (tells_of_a_helper(*seen.reading)) activity_.helpers.dumps.add(seen, dump.source);
        continue;
      }
      const NameId name = symbols_.thread(thread.thread).name;
      Followed& followed = follow(Measure::Dumps, index_of(name), namesakes_[name]++, thread.thread);
      followed.track.tally.add(seen, dump.source);
      note_absence(followed, std::int64_t{time_s} * 1000);
      note_standstill(followed, seen, thread.cpu_ms);
      note_time(followed.track, seen);
      followed.cpu.read(thread.cpu_ms, dump.uptime_s);
      if (thread.age_s >= 0) followed.track.age_s = thread.age_s;
      if (thread.cpu_ms > 0 && dump.uptime_s > 0)
        followed.track.lifetime_cpu_cores = thread.cpu_ms / 1000 / *dump.uptime_s;
    }
    if (!dump.partial) last_dump_s_ = std::max(last_dump_s_, time_s);
    collector_cpu_.read(busiest_collector_ms, dump.uptime_s);
    // ZGC and Shenandoah hold threads up by stalling their allocations, which no CPU clock shows.
    if (!concurrent && busiest_collector_ms >= 0 && dump.uptime_s > 0) {
      activity_.paused_by_gc_threads =
          collector_cpu_.cores().value_or(std::min(1.0, busiest_collector_ms / 1000 / *dump.uptime_s));
    }
  }

  void add(const Profile& profile) {
    if (profile.kind == SampleKind::Lock) return;
    if (profile.kind == SampleKind::Wall) activity_.wall_sources.push_back(profile.source);
    const Period& period = incident_.period;
    const SampleTimes times = incident_.clock.times_of(profile);
    for (const ProfileSample& sample : profile.samples) {
      const std::optional<std::int64_t> time_ms = times(sample);
      if (!incident_.clock.includes(profile, sample) || (!period.is_whole() && !period.contains(time_ms)))
        continue;
      const Observation seen{&incident_.reader.read(sample.stack), static_cast<double>(sample.weight),
                             sample.thread, seconds_of(time_ms)};
      if (profile.kind == SampleKind::Allocation) {
        activity_.allocations.add(seen, profile.source);
      } else {
        add_timed(seen, profile.kind == SampleKind::Wall ? Measure::Wall : Measure::Cpu, profile.source);
      }
    }
  }

  void add(const TopCapture& top) {
    for (const ThreadLoad& load : top.threads) top_cores_[symbols_.thread(load.thread).os_id] = load.cores;
  }

  std::vector<Track> finish() {
    std::vector<Track> tracks;
    double paused = activity_.unnamed.wall.count(Activity::GcPause);
    double running = activity_.unnamed.wall.total();
    for (Followed& followed : followed_) {
      Track& track = followed.track;
      // RocksDB's native threads inherit the name of the task that started them.
      if (track.tally.total() == 0) continue;
      track.cpu_cores = followed.cpu.cores();
      note_absence(followed, INT64_MAX);
      for (const ThreadId thread : track.threads) {
        const auto top = top_cores_.find(symbols_.thread(thread).os_id);
        if (!track.cpu_cores && top != top_cores_.end()) track.cpu_cores = top->second;
      }
      if (track.measure == Measure::Wall) {
        const double ticks = track.tally.total() + track.tally.count(Activity::GcPause);
        activity_.wall_ticks = std::max(activity_.wall_ticks, ticks);
      }
      tracks.push_back(std::move(track));
    }
    paused += named_paused_;
    running += named_running_;
    if (activity_.wall_ticks < threshold::kSamplesForHighAlone || paused + running == 0) return tracks;
    const double collecting = activity_.helpers.wall.count(Landmark::GcWork) / activity_.wall_ticks;
    activity_.paused_by_wall = std::min(1.0, std::max(paused / (paused + running), collecting));
    return tracks;
  }

 private:
  struct Followed {
    Track track;
    CpuMeter cpu;
    Observation last;  // in a dump
    double last_cpu_ms = -1;
  };

  void note_absence(Followed& followed, std::int64_t until_ms) const {
    if (const auto last_ms = followed.last.time_ms(); last_ms && followed.last.time_s < last_dump_s_)
      followed.track.absences.push_back({*last_ms, until_ms});
  }

  static void note_standstill(Followed& followed, const Observation& seen, double cpu_ms) {
    const Observation last = std::exchange(followed.last, seen);
    const double last_cpu_ms = std::exchange(followed.last_cpu_ms, cpu_ms);
    if (last.reading != seen.reading || !seen.reading->working() || last.time_s == 0 ||
        seen.time_s <= last.time_s || last_cpu_ms <= 0 || cpu_ms < last_cpu_ms ||
        cpu_ms - last_cpu_ms > threshold::kStandstillCpuMs)
      return;
    const TimeWindow span{last.time_ms().value_or(0), seen.time_ms().value_or(0)};
    std::vector<Standstill>& all = followed.track.standstills;
    if (!all.empty() && all.back().span.to_ms == span.from_ms) {
      all.back().span.to_ms = span.to_ms;
    } else {
      all.push_back({span, seen.reading});
    }
  }

  Followed& follow(Measure measure, std::uint64_t id, std::uint64_t namesake, ThreadId thread) {
    const std::uint64_t key = id << 32 | namesake << 2 | index_of(measure);
    const auto [slot, added] = slots_.try_emplace(key, followed_.size());
    if (added)
      followed_.push_back(
          {{.id = {jvm_, key}, .measure = measure, .role = incident_.roles[index_of(thread)]}});
    Followed& followed = followed_[slot->second];
    std::vector<ThreadId>& threads = followed.track.threads;
    if (std::ranges::find(threads, thread) == threads.end()) threads.push_back(thread);
    return followed;
  }

  void add_timed(const Observation& seen, Measure measure, SourceId source) {
    const Reading& reading = *seen.reading;
    const ThreadRole& role = incident_.roles[index_of(seen.thread)];
    if (measure == Measure::Cpu) {
      activity_.cpu_samples += seen.weight;
      if (reading.landmarks.has(Landmark::Compaction)) activity_.compaction_cpu_samples += seen.weight;
    } else if (reading.landmarks.has(Landmark::OnePerJvm)) {
      activity_.wall_ticks =
          std::max(activity_.wall_ticks, ticks_of_lone_threads_[reading.stack] += seen.weight);
    }

    if (role.runs_subtask()) {
      Track& track = follow(measure, index_of(seen.thread), 0, seen.thread).track;
      track.tally.add(seen, source);
      note_time(track, seen);
      if (measure == Measure::Wall && reading.activity != Activity::Unreadable) {
        (reading.activity == Activity::GcPause ? named_paused_ : named_running_) += seen.weight;
      }
    } else if (reading.landmarks.has(Landmark::TaskThread)) {
      tally_of(activity_.unnamed, measure).add(seen, source);
    } else if (tells_of_a_helper(reading)) {
      tally_of(activity_.helpers, measure).add(seen, source);
    }
  }

  const Incident& incident_;
  const Symbols& symbols_;
  JvmId jvm_;
  JvmActivity& activity_;
  std::vector<Followed> followed_;
  PackedMap<std::size_t> slots_;
  tsl::robin_map<NameId, std::uint32_t> namesakes_;
  PackedMap<double> top_cores_;
  CpuMeter collector_cpu_;
  std::uint32_t last_dump_s_ = 0;
  tsl::robin_map<StackId, double> ticks_of_lone_threads_;
  double named_paused_ = 0, named_running_ = 0;
};

// The items of each JVM, by JvmId.
template <class Item>
std::vector<std::vector<const Item*>> by_jvm(const Evidence& evidence, const std::vector<Item>& items) {
  std::vector<std::vector<const Item*>> groups(evidence.jvms.size());
  for (const Item& item : items) {
    if (const auto jvm = evidence.source(item.source).jvm) groups[index_of(*jvm)].push_back(&item);
  }
  return groups;
}

void put_in_order(std::vector<const ThreadDump*>& dumps, const Clock& clock, const Period& period) {
  std::erase_if(dumps, [&](const ThreadDump* dump) {
    return !clock.includes(*dump) ||
           (!period.is_whole() && !period.contains(clock.place(dump->time, dump->source)));
  });
  // Undated dumps keep their order, after the others.
  const auto moment = [&](const ThreadDump* dump) {
    return std::pair(dump->time ? clock.place(*dump->time, dump->source) : INT64_MAX,
                     dump->uptime_s.value_or(0));
  };
  std::stable_sort(dumps.begin(), dumps.end(), [&](auto* a, auto* b) { return moment(a) < moment(b); });
}

// Fills the reader's cache on every thread, where the JVMs are too few to give each a share.
void read_stacks_ahead(const Incident& incident) {
  if (!incident.period.is_whole() || incident.evidence.jvms.size() >= incident.threads) return;
  for (const Profile& profile : incident.evidence.profiles) {
    for_each_index_in_slices(profile.samples.size(), incident.threads,
                             [&](std::size_t i) { incident.reader.read(profile.samples[i].stack); });
  }
}

}  // namespace

Tally& tally_of(Samples& samples, Measure measure) {
  return measure == Measure::Dumps ? samples.dumps : measure == Measure::Wall ? samples.wall : samples.cpu;
}

ThreadSurvey survey_threads(const Incident& incident) {
  const Evidence& evidence = incident.evidence;
  auto dumps = by_jvm(evidence, evidence.dumps);
  const auto profiles = by_jvm(evidence, evidence.profiles);
  const auto tops = by_jvm(evidence, evidence.tops);

  read_stacks_ahead(incident);
  ThreadSurvey survey;
  survey.jvms.resize(evidence.jvms.size());
  const auto survey_jvm = [&](std::size_t i) {
    JvmActivity& activity = survey.jvms[i];
    activity.dumps = std::move(dumps[i]);
    put_in_order(activity.dumps, incident.clock, incident.period);
    JvmSurveyor surveyor(incident, static_cast<JvmId>(i), activity);
    for (const ThreadDump* dump : activity.dumps) surveyor.add(*dump);
    for (const Profile* profile : profiles[i]) {
      // A profile lists a thread's stacks in no fair order, so what a cut leaves must not outvote dumps.
      const bool cut = profile->bucket_s == 0 && evidence.source(profile->source).damaged;
      if (cut && !activity.dumps.empty()) continue;
      activity.has_cut_profile |= cut;
      surveyor.add(*profile);
    }
    for (const TopCapture* top : tops[i]) {
      if (incident.period.is_whole()) surveyor.add(*top);
    }
    return surveyor.finish();
  };
  const auto add_tracks = [&](std::vector<Track>& tracks) {
    std::ranges::move(tracks, std::back_inserter(survey.tracks));
  };
  run_in_order(survey.jvms.size(), incident.threads, survey_jvm, add_tracks, [](std::size_t) {});
  return survey;
}

}  // namespace tmprof
