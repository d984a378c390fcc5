#include "cli/collect/jvm/collector.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <future>

#include "cli/collect/interrupt.h"
#include "cli/collect/jvm/jvm_process.h"
#include "cli/collect/jvm/process.h"
#include "cli/collect/jvm/thread_cpu.h"
#include "cli/collect/logs.h"
#include "cli/collect/schedule.h"

namespace tmprof::collect {
namespace fs = std::filesystem;
namespace {

LogExcerpt read_excerpt(std::ifstream& log, std::size_t limit) {
  LogExcerpt excerpt(limit);
  log.clear();
  std::int64_t left = log.seekg(0, std::ios::end).tellg();
  log.seekg(0);
  std::string block(std::size_t{64} * 1024, '\0');
  while (left > 0 && log.read(block.data(), std::min<std::int64_t>(left, std::ssize(block))).gcount() > 0) {
    excerpt.append(std::string_view(block).substr(0, log.gcount()));
    left -= log.gcount();
    const auto skipped = static_cast<std::int64_t>(excerpt.skip(left));
    log.seekg(skipped, std::ios::cur);
    left -= skipped;
  }
  return excerpt;
}

// A dump begins with the JVM's wall clock, which differs from ours by its zone.
std::optional<int> utc_offset_of(const std::string& dump) {
  // 2025-03-01 17:05:59
  static const RE2 stamp(R"((\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\r?\nFull thread dump)");
  constexpr int kStepMinutes = 15, kFarthestMinutes = 14 * 60;
  std::string text;
  std::tm clock{};
  if (!RE2::PartialMatch(dump, stamp, &text) || strptime(text.c_str(), "%F %T", &clock) == nullptr) return {};
  const double minutes = std::difftime(timegm(&clock), std::time(nullptr)) / 60;
  const auto offset = std::lround(minutes / kStepMinutes) * kStepMinutes;
  return std::abs(offset) <= kFarthestMinutes ? std::optional<int>(offset) : std::nullopt;
}

class JvmRecorder {
 public:
  JvmRecorder(int pid, const Options& options, Recording& recording)
      : options_(options), recording_(recording), jvm_(pid), cpu_(jvm_.proc()) {
    open_logs();
    name_ = resource_id().value_or(fmt::format("pid-{}", pid));
  }

  const std::string& name() const { return name_; }
  void tell_apart() { name_ += fmt::format("-{}", jvm_.pid()); }

  // Unknown if the logs have a zone of their own.
  std::optional<int> utc_offset() const {
    return jvm_.property("user.timezone") ? std::nullopt : utc_offset_;
  }

  std::optional<std::string> dump() {
    if (!jvm_.is_running()) return "the JVM has exited";
    const std::vector<std::string> command = dump_command();
    if (command.empty()) return "neither jcmd nor jstack is on PATH; install a JDK, or use --rest";
    const ProgramResult result = run_program(command, options_.timeout);
    if (result.failure) return result.failure;
    if (result.output.find("Full thread dump") == std::string::npos)
      return "the JVM's reply held no thread dump";
    recording_.save(path(fmt::format("threads-{:03}.txt", ++dumps_)), result.output);
    utc_offset_ = utc_offset_of(result.output);
    // - parking to wait for  <0x00000000e0c8b6a8> (a java.util.concurrent.locks.ReentrantLock$NonfairSync)
    lock_waiters_ = result.output.find("> (a java.util.concurrent.locks.Reentrant") != std::string::npos;
    return std::nullopt;
  }

  // A JVM runs one profiler at a time, so CPU and wall clock get half of the time each.
  void profile(const fs::path& asprof) {
    const auto half =
        std::max(std::chrono::seconds(1), std::chrono::floor<std::chrono::seconds>(options_.duration / 2));
    for (const std::string kind : {"cpu", "wall"}) {
      if (interrupted() || !jvm_.is_running()) return;
      const ProgramResult result = run_program({asprof, "-d", std::to_string(half.count()), "-e", kind, "-t",
                                                "-o", "collapsed", std::to_string(jvm_.pid())},
                                               half + options_.timeout);
      if (result.output.empty()) {
        recording_.miss("The " + kind + " profile", name_, result.failure.value_or("asprof took no samples"));
      } else {
        recording_.save(path(kind + ".collapsed"), result.output, kind);
      }
    }
  }

  void finish() {
    cpu_.read();
    recording_.save(path("top.txt"), cpu_.screens());
    if (options_.max_log_bytes == 0) return;
    for (auto& [name, log] : logs_) read_excerpt(log, options_.max_log_bytes).save(recording_, path(name));
    if (!logs_.contains(kFlinkLog)) {
      recording_.miss("The log", name_,
                      "-Dlog.file names no file that the JVM has open; save its console output");
    }
    if (logs_.size() == logs_.count(kFlinkLog)) recording_.miss("The GC log", name_, kNoGcLogOption);
  }

 private:
  static constexpr const char* kFlinkLog = "taskmanager.log";

  std::string path(const std::string& file) const { return safe_name(name_) + "/" + file; }

  // Opened at the start and read at the end, so that they can be had even if the JVM dies in between.
  // Going by its open files tells this JVM's gc-%t.log from its neighbours'.
  void open_logs() {
    const fs::path flink_log = jvm_.property("log.file").value_or("");
    const std::vector<std::string> gc_logs = gc_log_names(jvm_.options());
    for (const OpenFile& file : jvm_.open_files()) {
      if (std::ranges::any_of(gc_logs, [&](const auto& name) { return is_gc_log_file(file.name, name); })) {
        logs_.try_emplace(safe_name(file.name), file.link, std::ios::binary);
      } else if (file.name == flink_log.filename()) {
        logs_.try_emplace(kFlinkLog, file.link, std::ios::binary);
      } else if (file.link.filename() == "1" && gc_logs.empty() && prints_gc()) {
        logs_.try_emplace("taskmanager.out", file.link, std::ios::binary);
      }
    }
  }

  bool prints_gc() const {
    return std::ranges::any_of(jvm_.options(), [](const std::string& option) {
      return option.starts_with("-Xlog:gc") || option.starts_with("-XX:+PrintGC") || option == "-verbose:gc";
    });
  }

  std::optional<std::string> resource_id() {
    if (auto id = jvm_.property("taskmanager.resource-id")) return id;
    const auto log = logs_.find(kFlinkLog);
    if (log == logs_.end()) return std::nullopt;
    // Starting TaskManager with ResourceID: container_e07_1700000000000_0042_01_000002(node7:8041)
    static const RE2 started(R"(Starting TaskManager with ResourceID: ([^\s("]+))");
    const LogExcerpt excerpt = read_excerpt(log->second, std::size_t{1} << 20);
    std::string id;
    return RE2::PartialMatch(std::string(excerpt.start()), started, &id) ? std::optional(id) : std::nullopt;
  }

  std::vector<std::string> dump_command() const {
    const std::string pid = std::to_string(jvm_.pid());
    for (const auto& tool : {find_on_path("jcmd"), find_on_path("jstack"), jvm_.jdk_tool("jcmd")}) {
      if (!tool) continue;
      const bool is_jcmd = tool->filename() == "jcmd";
      std::vector<std::string> command{*tool};
      if (is_jcmd) command.insert(command.end(), {pid, "Thread.print"});
      // Finding the owners of java.util.concurrent locks walks the whole heap, with the JVM paused.
      if (lock_waiters_) command.emplace_back("-l");
      if (!is_jcmd) command.push_back(pid);
      return command;
    }
    return {};
  }

  const Options& options_;
  Recording& recording_;
  JvmProcess jvm_;
  ThreadCpu cpu_;
  std::string name_;
  std::map<std::string, std::ifstream> logs_;  // by the name to save under
  int dumps_ = 0;
  bool lock_waiters_ = false;  // in the last dump
  std::optional<int> utc_offset_;
};

}  // namespace

RunFacts record_jvms(const Options& options, Recording& recording) {
  const std::set<int> pids(options.pids.begin(), options.pids.end());
  std::vector<JvmRecorder> jvms;
  std::vector<std::string> names;
  for (const int pid : pids) {
    JvmRecorder& jvm = jvms.emplace_back(pid, options, recording);
    if (std::ranges::count(names, jvm.name()) > 0) jvm.tell_apart();
    names.push_back(jvm.name());
  }

  const auto end = Clock::now() + options.duration;
  std::vector<std::future<void>> profiles;
  if (const auto asprof = find_on_path("asprof")) {
    for (JvmRecorder& jvm : jvms)
      profiles.push_back(std::async(std::launch::async, &JvmRecorder::profile, &jvm, *asprof));
  } else {
    recording.miss("CPU and wall profiles", "", "asprof (async-profiler) is not on PATH");
  }
  take_dump_series(names, options, recording, [&](std::size_t jvm) { return jvms[jvm].dump(); });
  for (auto& profile : profiles) profile.get();
  rest_for(std::min<Clock::duration>(end - Clock::now(), options.interval));

  std::set<std::optional<int>> offsets;
  for (JvmRecorder& jvm : jvms) {
    jvm.finish();
    offsets.insert(jvm.utc_offset());
  }
  return {.pids = {pids.begin(), pids.end()},
          .utc_offset_minutes = offsets.size() == 1 ? *offsets.begin() : std::nullopt};
}

}  // namespace tmprof::collect
