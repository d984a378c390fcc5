// Helpers for the tests that read text from memory.
#pragma once

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "parsers/read.h"

namespace tmprof::reading {

inline Evidence read_one(const std::string& bytes, const std::string& path = "sample") {
  return read_memory({{path, bytes}});
}

// A file of testdata/jvm.
inline std::string jvm_file(const std::string& name) {
  const std::ifstream file(TMPROF_SOURCE_DIR "/testdata/jvm/" + name, std::ios::binary);
  if (!file) throw std::runtime_error("no such fixture: " + name);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

// `outer;inner`
inline std::string stack_text(const Evidence& evidence, StackId stack) {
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

}  // namespace tmprof::reading
