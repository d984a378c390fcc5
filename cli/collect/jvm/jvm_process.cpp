#include "cli/collect/jvm/jvm_process.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "cli/collect/options.h"

namespace tmprof::collect {
namespace fs = std::filesystem;
namespace {

std::vector<std::string> read_nul_separated(const fs::path& file) {
  std::istringstream in(read_whole(file));
  std::vector<std::string> items;
  for (std::string item; std::getline(in, item, '\0');) items.push_back(item);
  return items;
}

void append_words(const std::string& text, std::vector<std::string>& words) {
  std::istringstream in(text);
  for (std::string word; in >> std::quoted(word);) words.push_back(word);
}

std::vector<std::string> read_options(const fs::path& proc) {
  std::vector<std::string> options;
  for (const std::string& variable : read_nul_separated(proc / "environ")) {
    const std::size_t equals = variable.find('=');
    if (std::ranges::count(kJvmOptionVariables, variable.substr(0, equals)) > 0) {
      append_words(variable.substr(equals + 1), options);
    }
  }
  for (const std::string& argument : read_nul_separated(proc / "cmdline")) {
    if (!argument.starts_with('@')) {
      options.push_back(argument);
      continue;
    }
    const fs::path named = argument.substr(1);
    const fs::path file = proc / (named.is_absolute() ? "root" : "cwd") / named.relative_path();
    if (std::error_code error; fs::is_regular_file(file, error)) append_words(read_whole(file), options);
  }
  return options;
}

}  // namespace

std::string read_whole(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::string status_field(const std::string& status, std::string_view key) {
  std::istringstream lines(status);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return line.substr(line.find_last_of(" \t") + 1);
  }
  return {};
}

JvmProcess::JvmProcess(int pid) : pid_(pid), proc_(fmt::format("/proc/{}", pid)) {
  const std::string process = status_field(read_whole(proc_ / "status"), "Tgid:");
  if (process.empty()) throw Error(fmt::format("there is no process {}; `jcmd -l` lists the JVMs", pid));
  if (process != std::to_string(pid)) {
    throw Error(fmt::format("{} is a thread; its process is {}", pid, process));
  }
  if (!std::ifstream(proc_ / "maps")) {
    throw Error(fmt::format("process {} belongs to another user; run tmprof as that user", pid));
  }
  if (!is_running()) throw Error(fmt::format("process {} is not a JVM; `jcmd -l` lists the JVMs", pid));
  options_ = read_options(proc_);
}

bool JvmProcess::is_running() const {
  return read_whole(proc_ / "maps").find("/libjvm.so") != std::string::npos;
}

std::optional<std::string> JvmProcess::property(const std::string& key) const {
  std::optional<std::string> value;
  for (const std::string& option : options_) {
    if (option.starts_with("-D" + key + "=") || option.starts_with(key + "=")) {
      value = option.substr(option.find('=') + 1);
    }
  }
  return value;
}

std::vector<OpenFile> JvmProcess::open_files() const {
  std::vector<OpenFile> files;
  std::error_code error, gone;
  for (fs::directory_iterator fd(proc_ / "fd", error); fd != fs::directory_iterator(); fd.increment(error)) {
    if (fd->is_regular_file(gone)) files.push_back({fs::read_symlink(*fd, gone).filename().string(), *fd});
  }
  return files;
}

std::optional<fs::path> JvmProcess::jdk_tool(const std::string& name) const {
  struct stat owner {};
  if (stat(proc_.c_str(), &owner) != 0 || owner.st_uid != geteuid()) return std::nullopt;
  std::error_code error;
  const fs::path bin = fs::read_symlink(proc_ / "exe", error).parent_path();
  // JDK 8 runs jre/bin/java and keeps its tools in bin.
  for (const fs::path& tool : {bin / name, bin / "../../bin" / name}) {
    if (!error && access(tool.c_str(), X_OK) == 0) return tool;
  }
  return std::nullopt;
}

}  // namespace tmprof::collect
