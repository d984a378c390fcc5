#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/collect/options.h"

namespace tmprof::collect {

// The first executable with that name in the absolute folders of PATH.
std::optional<std::filesystem::path> find_on_path(const std::string& name);

struct ProgramResult {
  std::string output;
  std::optional<std::string> failure;  // with what the program said about it
};

// Runs a program, with no shell. At the time-out or on Ctrl-C it gets SIGTERM and a moment to finish, as a
// profiler needs in order to detach.
ProgramResult run_program(const std::vector<std::string>& command, Millis timeout);

}  // namespace tmprof::collect
