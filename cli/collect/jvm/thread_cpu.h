#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "cli/collect/options.h"

namespace tmprof::collect {

// The CPU that each thread of a process uses, written as `top -H -b` prints it. It is read from /proc
// because containers often have no top, and because top on the host shows other ids than the JVM's dumps.
class ThreadCpu {
 public:
  // Takes the first reading, whose screen shows no use.
  explicit ThreadCpu(std::filesystem::path proc);

  // Adds a screen with the use since the last one, unless the process has gone.
  void read();
  const std::string& screens() const { return screens_; }

 private:
  std::filesystem::path proc_;
  Clock::time_point read_at_;
  std::map<std::string, std::uint64_t> ticks_;  // by thread id
  std::string screens_;
};

}  // namespace tmprof::collect
