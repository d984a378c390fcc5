// Files for tests, and Evidence as text that a test can compare.
#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "parsers/model/evidence.h"

namespace tmprof::testing {

inline std::filesystem::path in_source(const std::string& path) {
  return std::filesystem::path(TMPROF_SOURCE_DIR) / path;
}

inline std::string bytes_of(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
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

inline std::string warnings_of(const Evidence& evidence) {
  std::string text;
  for (const Warning& warning : evidence.warnings) text += warning.path + ": " + warning.message + '\n';
  return text;
}

inline bool warns_of(const Evidence& evidence, std::string_view words) {
  return warnings_of(evidence).find(words) != std::string::npos;
}

}  // namespace tmprof::testing
