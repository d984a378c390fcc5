#include "cli/collect/jvm/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <thread>

#include "cli/collect/interrupt.h"
#include "cli/collect/jvm/jvm_process.h"

namespace tmprof::collect {
namespace fs = std::filesystem;
namespace {

constexpr Millis kPoll{10};
constexpr Millis kTimeToFinish{3'000};

// A file in memory for a child's output. Unlike a pipe it cannot fill up and block the child.
class Capture {
 public:
  Capture() : fd_(memfd_create("tmprof", MFD_CLOEXEC)) {}
  ~Capture() { close(fd_); }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  int fd() const { return fd_; }
  std::string text() const { return read_whole(fmt::format("/proc/self/fd/{}", fd_)); }

 private:
  int fd_;
};

// jcmd is a JVM too. With the TaskManager's options it would rotate that JVM's GC log or take its ports.
std::vector<char*> child_environment() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable(*entry);
    const std::string_view name = variable.substr(0, variable.find('='));
    if (std::ranges::count(kJvmOptionVariables, name) == 0 && !name.starts_with("TMPROF_"))
      kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

// Returns 0 or an errno. The child has a process group of its own, out of reach of the terminal's Ctrl-C.
int spawn(std::vector<std::string> command, const Capture& out, const Capture& err, pid_t& child) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, out.fd(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, err.fd(), STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error =
      posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), child_environment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

// The child's status, unless the time runs out or `give_up` says so first.
std::optional<int> wait_for(pid_t child, Millis patience, bool (*give_up)()) {
  const auto end = Clock::now() + patience;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (Clock::now() >= end || give_up()) return std::nullopt;
    std::this_thread::sleep_for(kPoll);
  }
  return status;
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

}  // namespace

std::optional<fs::path> find_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path program = fs::path(folder) / name;
    if (program.is_absolute() && access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

ProgramResult run_program(const std::vector<std::string>& command, Millis timeout) {
  const std::string name = fs::path(command.front()).filename().string();
  const Capture out, err;
  pid_t child = 0;
  if (const int error = spawn(command, out, err, child); error != 0) {
    return {.failure = fmt::format("cannot run {}: {}", name, std::generic_category().message(error))};
  }
  std::optional<int> status = wait_for(child, timeout, interrupted);
  const bool ended_by_itself = status.has_value();
  if (!status) {
    kill(-child, SIGTERM);
    status = wait_for(child, kTimeToFinish, abandoned);
  }
  if (!status) {
    kill(-child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  if (status == 0) return {.output = out.text()};
  if (!ended_by_itself) {
    return {.failure = interrupted() ? "interrupted" : fmt::format("{} did not finish in time", name)};
  }
  const std::string complaint = err.text();
  return {.failure =
              fmt::format("{} failed: {}", name, first_line(complaint.empty() ? out.text() : complaint))};
}

}  // namespace tmprof::collect
