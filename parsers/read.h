// The way into parsers/: paths in, Evidence out.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "parsers/model/evidence.h"

namespace tmprof {

struct ReadOptions {
  unsigned threads = 1;
  // Files and folders that are never read, such as the report's own.
  std::vector<std::filesystem::path> excluded;
  // Bytes read and bytes expected (0 if unknown). Called from one thread at a time.
  std::function<void(std::uint64_t done, std::uint64_t total)> on_progress;
  // Run by one of several threads before it joins the reading; not at all if there is only one.
  std::function<void()> meanwhile;
};

// Reads folders, files, archives and `-` (stdin). Bad input never throws: what cannot be read becomes a
// skipped source or a warning, and the rest is kept.
Evidence read_inputs(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options);

struct MemoryFile {
  std::string path;
  std::string bytes;
};

// The same for files that are in memory, as tests and fuzzers have them.
Evidence read_memory(const std::vector<MemoryFile>& files, const ReadOptions& options = {});

}  // namespace tmprof
