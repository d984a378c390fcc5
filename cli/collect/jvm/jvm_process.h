// What /proc says about a running JVM.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tmprof::collect {

// A JVM adds the contents of these environment variables to its command line.
inline constexpr std::array<std::string_view, 3> kJvmOptionVariables{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS",
                                                                     "_JAVA_OPTIONS"};

// Empty if the file cannot be read.
std::string read_whole(const std::filesystem::path& file);

// The last word on the line of a /proc status file that starts with `key`, such as "NSpid:".
std::string status_field(const std::string& status, std::string_view key);

struct OpenFile {
  std::string name;            // without its folder
  std::filesystem::path link;  // opens it even if the JVM is in a container
};

class JvmProcess {
 public:
  // Throws Error unless `pid` is a JVM that we may inspect: attaching sends SIGQUIT, which kills others.
  explicit JvmProcess(int pid);

  int pid() const { return pid_; }
  const std::filesystem::path& proc() const { return proc_; }
  bool is_running() const;

  // From the command line, its @files and the environment. Program arguments are among them.
  const std::vector<std::string>& options() const { return options_; }
  // The value of -Dkey=value or, as Flink's own arguments have it, -D key=value.
  std::optional<std::string> property(const std::string& key) const;

  // The regular files that it has open.
  std::vector<OpenFile> open_files() const;
  // A tool of the JDK that it runs on. Only for our own JVMs: another user's process may not choose a
  // program for us to run.
  std::optional<std::filesystem::path> jdk_tool(const std::string& name) const;

 private:
  int pid_;
  std::filesystem::path proc_;
  std::vector<std::string> options_;
};

}  // namespace tmprof::collect
