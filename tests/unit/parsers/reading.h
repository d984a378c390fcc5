// Files for tests, and Evidence as text that a test can compare.
#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "parsers/read.h"

namespace tmprof::testing {

inline std::filesystem::path in_source(const std::string& path) {
  return std::filesystem::path(TMPROF_SOURCE_DIR) / path;
}

inline std::string bytes_of(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("no such fixture: " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

inline std::string jvm_file(const std::string& name) { return bytes_of(in_source("testdata/jvm/" + name)); }

inline Evidence read_one(const std::string& bytes, const std::string& path = "sample") {
  return read_memory({{path, bytes}});
}

// The functions, outermost first, joined by `;`.
inline std::string folded(const Evidence& evidence, StackId stack) {
  std::vector<FrameId> frames;
  evidence.symbols->unwind(stack, frames);
  std::string text;
  for (const FrameId frame : frames) {
    text.append(text.empty() ? "" : ";")
        .append(evidence.symbols->name(evidence.symbols->frame(frame).function));
  }
  return text;
}

inline std::string thread_name(const Evidence& evidence, ThreadId thread) {
  return std::string(evidence.symbols->name(evidence.symbols->thread(thread).name));
}

inline std::string with_prefix(const std::string& prefix, const std::string& text) {
  std::istringstream lines(text);
  std::string result;
  for (std::string line; std::getline(lines, line);) result.append(prefix).append(line).append("\n");
  return result;
}

inline std::string warnings_of(const Evidence& evidence) {
  std::string text;
  for (const Warning& warning : evidence.warnings) text += warning.path + ": " + warning.message + '\n';
  return text;
}

inline bool warns_of(const Evidence& evidence, std::string_view words) {
  return warnings_of(evidence).find(words) != std::string::npos;
}

}  // namespace tmprof::testing
