// Collapsed stacks: `[Map (1/2)#0 tid=4012];java/lang/Thread.run;a/B.c_[j] 12`
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "parsers/file_output.h"

namespace tmprof {

// Whether a file that begins with `head` is a profile, judged by most of its lines.
bool looks_collapsed(std::string_view head);

// Whether this line is a JVM's collapsed stack even in a file of other things.
bool is_surely_collapsed(std::string_view line);

struct CollapsedLine {
  ProfileSample sample;
  bool too_deep = false, too_heavy = false;
};

// Takes lines apart, each by itself.
class CollapsedLexer {
 public:
  explicit CollapsedLexer(bool has_signatures) : has_signatures_(has_signatures) {}

  std::optional<CollapsedLine> read(std::string_view line, SymbolWriter& symbols);

 private:
  bool has_signatures_;  // whose semicolons do not end a frame: a.B.c(Ljava/lang/String;)V
  std::vector<FrameId> frames_;
};

// Sums the lines of one profile.
class CollapsedParser {
 public:
  explicit CollapsedParser(FileOutput& out);
  ~CollapsedParser();

  void add(const CollapsedLine& line, std::uint64_t line_number);
  void add_broken(std::uint64_t line_number);
  void finish();

 private:
  struct Index;

  FileOutput& out_;
  Profile profile_;
  std::unique_ptr<Index> index_;  // null before the first line
  std::uint64_t total_ = 0;
  bool warned_of_depth_ = false;
};

}  // namespace tmprof
