#include "cli/collect/jvm/thread_cpu.h"

#include <fmt/chrono.h>
#include <re2/re2.h>
#include <unistd.h>

#include <optional>

#include "cli/collect/jvm/jvm_process.h"

namespace tmprof::collect {
namespace fs = std::filesystem;
namespace {

struct ThreadUse {
  std::string id, name, state;
  std::uint64_t ticks = 0;
};

std::optional<ThreadUse> read_thread(const fs::path& task) {
  // 4790 (Locate (1/2)#0) S 1 4711 4711 0 -1 4194368 912 0 0 0 1503 27 0 0 20 0 ...
  // The kernel cuts names at 15 bytes, even inside a character.
  static const RE2 stat(R"((?s)\d+ \((.*)\) (\S)(?: \S+){10} (\d+) (\d+) .*)", RE2::Latin1);
  ThreadUse thread;
  std::uint64_t user = 0, system = 0;
  if (!RE2::FullMatch(read_whole(task / "stat"), stat, &thread.name, &thread.state, &user, &system)) {
    return std::nullopt;
  }
  thread.ticks = user + system;
  std::erase(thread.name, '\n');
  // The id inside the JVM's own container is the `nid` of its dumps.
  thread.id = status_field(read_whole(task / "status"), "NSpid:");
  if (thread.id.empty()) thread.id = task.filename().string();
  return thread;
}

}  // namespace

ThreadCpu::ThreadCpu(fs::path proc) : proc_(std::move(proc)) { read(); }

void ThreadCpu::read() {
  const auto now = Clock::now();
  const double seconds = std::chrono::duration<double>(now - read_at_).count();
  const auto ticks_per_second = static_cast<std::uint64_t>(sysconf(_SC_CLK_TCK));
  std::map<std::string, std::uint64_t> ticks;
  std::string rows;
  std::error_code error;
  for (fs::directory_iterator task(proc_ / "task", error); task != fs::directory_iterator();
       task.increment(error)) {
    const auto thread = read_thread(*task);
    if (!thread) continue;
    ticks[thread->id] = thread->ticks;
    const std::uint64_t used =
        screens_.empty() ? 0 : thread->ticks - std::min(thread->ticks, ticks_[thread->id]);
    const std::uint64_t hundredths = thread->ticks * 100 / ticks_per_second;
    rows += fmt::format("{:>7} {} {:5.1f} {:3}:{:02}.{:02} {}\n", thread->id, thread->state,
                        100.0 * used / ticks_per_second / seconds, hundredths / 6000, hundredths / 100 % 60,
                        hundredths % 100, thread->name);
  }
  if (ticks.empty()) return;
  screens_ +=
      fmt::format("top - {:%H:%M:%S} up\nThreads: {} total\n\n    PID S  %CPU     TIME+ COMMAND\n{}\n",
                  fmt::localtime(std::time(nullptr)), ticks.size(), rows);
  ticks_ = std::move(ticks);
  read_at_ = now;
}

}  // namespace tmprof::collect
