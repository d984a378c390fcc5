// Logs, dumps and REST replies with chosen times, as text. Times are seconds after 2024-05-06 10:00:00 UTC.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "analyzer/analyze.h"
#include "parsers/read.h"

namespace tmprof::timed {

constexpr int kHour = 3600;
constexpr std::string_view kJobId = "0123456789abcdef0123456789abcdef";

inline std::int64_t epoch_ms(double second) { return 1'714'989'600'000 + std::llround(second * 1000); }

inline std::string wall_clock(double second, char between = ' ') {
  const int of_day = 10 * kHour + static_cast<int>(std::floor(second));
  return fmt::format("2024-05-06{}{:02}:{:02}:{:02}", between, of_day / kHour, of_day / 60 % 60, of_day % 60);
}

inline std::string record(double second, std::string_view logger, std::string_view message) {
  return fmt::format("{},{:03} INFO  org.apache.flink.runtime.{} [] - {}\n", wall_clock(second),
                     epoch_ms(second) % 1000, logger, message);
}
inline std::string master(double second, std::string_view message) {
  return record(second, "executiongraph.ExecutionGraph", message);
}
inline std::string worker(double second, std::string_view message) {
  return record(second, "taskexecutor.TaskExecutor", message);
}

inline std::string job_state(double second, std::string_view from, std::string_view to,
                             std::string_view id = kJobId, std::string_view name = "orders") {
  return master(second, fmt::format("Job {} ({}) switched from state {} to {}.", name, id, from, to));
}

// Score has one subtask, on tm-1.
inline std::string deployment(double second, int attempt = 0, std::string_view task = "Score") {
  return master(second,
                fmt::format("Deploying {} (1/1) (attempt #{}) to tm-1 @ host (dataPort=1)", task, attempt)) +
         master(second, fmt::format("{} (1/1) (ab{}) switched from DEPLOYING to RUNNING.", task, attempt));
}
inline std::string job_start(double second = 0) {
  return job_state(second, "CREATED", "RUNNING") + deployment(second);
}
inline std::string task_failure(double second, std::string_view exception) {
  return master(second, "Score (1/1) (ab) switched from RUNNING to FAILED on tm-1 @ host (dataPort=1).") +
         std::string(exception) + "\n";
}
inline std::string restart(double second, std::string_view exception) {
  return task_failure(second, exception) + job_state(second, "RUNNING", "RESTARTING") +
         job_state(second + 1, "RESTARTING", "RUNNING");
}

inline std::string trigger(double second, int id, int zone_hours = 0, std::string_view job = kJobId) {
  return master(second + zone_hours * kHour,
                fmt::format("Triggering checkpoint {} @ {} for job {}.", id, epoch_ms(second), job));
}
inline std::string checkpoint(double second, int id) {
  return trigger(second, id) +
         master(second + 1,
                fmt::format("Completed checkpoint {} for job {} (512 bytes in 1000 ms).", id, kJobId));
}

// Of a JVM that is `uptime` seconds old, with nothing to do.
inline std::string dump(double second, double uptime = 0) {
  return wall_clock(second) +
         "\nFull thread dump OpenJDK 64-Bit Server VM (17.0.9+9 mixed mode, sharing):\n\n\"main\" #1 prio=5 "
         "os_prio=0 " +
         (uptime > 0 ? fmt::format("cpu=10.00ms elapsed={:.2f}s ", uptime) : "") +
         "tid=0x00007f0000000001 nid=0x10 waiting on condition  [0x00007f0000001000]\n"
         "   java.lang.Thread.State: TIMED_WAITING (sleeping)\n\tat "
         "java.lang.Thread.sleep(java.base@17.0.9/Native Method)\n\n";
}

// Unified GC logging of a JVM that started at second 0 and has a heap of 1000 MB.
struct GcLog {
  int zone_hours = 0;
  bool dated = true;
  std::string text;
  int id = 0;

  GcLog& line(double second, std::string_view message) {
    if (dated)
      text += fmt::format("[{}.{:03}+{:02}00]", wall_clock(second + zone_hours * kHour, 'T'),
                          epoch_ms(second) % 1000, zone_hours);
    text += fmt::format("[{:.3f}s][info][gc] {}\n", second, message);
    return *this;
  }
  GcLog& pause(double second, double ms, std::string_view kind, int after_mb) {
    return line(second + ms / 1000,
                fmt::format("GC({}) Pause {} 990M->{}M(1000M) {:.3f}ms", id++, kind, after_mb, ms));
  }
  // One pause in each second.
  GcLog& pauses(int from, int to, double share,
                std::string_view kind = "Young (Normal) (G1 Evacuation Pause)", int after_mb = 100) {
    for (int second = from; second < to; ++second) pause(second, share * 1000, kind, after_mb);
    return *this;
  }
  GcLog& calm(int from, int to) { return pauses(from, to, 0.01); }
  GcLog& thrash(int from, int to) { return pauses(from, to, 0.9, "Full (G1 Compaction Pause)", 960); }
};

inline Diagnosis diagnose(const std::vector<MemoryFile>& files, const AnalysisOptions& options = {}) {
  static const RuleBook rules = RuleBook::built_in();
  return analyze(read_memory(files), rules, options);
}

inline AnalysisOptions between(double from, double to) {
  return {.from = Timestamp{epoch_ms(from)}, .to = Timestamp{epoch_ms(to)}};
}

inline bool has_finding(const Diagnosis& diagnosis, std::string_view id) {
  return std::ranges::count(diagnosis.findings, id, &Finding::id) > 0;
}

inline std::size_t count_events(const Diagnosis& diagnosis, std::string_view kind) {
  std::size_t count = 0;
  for (const Event& event : diagnosis.events) count += event.kind == kind ? event.count : 0;
  return count;
}

inline bool assumes(const Diagnosis& diagnosis, std::string_view words) {
  return std::ranges::any_of(diagnosis.assumptions,
                             [&](const std::string& text) { return text.find(words) != std::string::npos; });
}

using Names = std::vector<std::string>;

}  // namespace tmprof::timed
