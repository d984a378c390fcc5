#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/cause.h"
#include "analyzer/model/stack_view.h"

namespace tmprof {

struct CodeLocation {
  std::string function;  // package.Class.method
  std::string file;      // empty if unknown
  int line = 0;          // 0 if unknown
};

struct StackLine {
  CodeLocation location;
  FrameOwner owner = FrameOwner::Library;
  bool blamed = false;  // the line to look at
};

// A statement with its counts, and the inputs that show it.
struct Fact {
  std::string text;
  std::vector<std::string> files;  // the first few
  std::size_t file_count = 0;      // of all
};

enum class Severity : std::uint8_t {
  Bottleneck,  // holds the job up or down
  Warning,     // a consequence, or a risk
  Note,
};

// Sentences are plain text. `Backticks` in actions mark code, commands and configuration keys.
struct Finding {
  std::string id;  // stable; the heading of its section in docs/playbook.md
  Severity severity = Severity::Note;
  Confidence confidence = Confidence::Low;
  std::optional<Cause> cause;
  std::string headline;  // "Score (4 of 4 subtasks) waits on a synchronous HTTP call"

  std::string job;            // empty if unknown
  std::string task;           // empty if unknown
  std::vector<int> subtasks;  // the saturated ones, from 1
  int parallelism = 0;
  bool skewed = false;
  std::optional<CodeLocation> location;  // the user's code nearest the cost
  std::vector<std::string> taskmanagers;

  std::vector<std::string> chain;  // from cause to symptom, one step each
  std::vector<Fact> evidence;      // strongest first
  std::vector<std::string> actions;
  std::vector<std::string> will_not_help;
  std::vector<StackLine> stack;  // a typical one, innermost first
};

}  // namespace tmprof
