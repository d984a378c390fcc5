// Collapsed stacks: `[Map (1/2)#0 tid=4012];java/lang/Thread.run;a/B.c_[j] 12`
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "parsers/output/file_output.h"

namespace tmprof {

// Whether a file that begins with `head` is a profile, judged by most of its lines.
bool looks_collapsed(std::string_view head);

// Whether this line is a JVM's collapsed stack even in a file of other things.
bool is_surely_collapsed(std::string_view line);

struct ThreadFrame {
  std::string_view name;
  std::uint64_t os_id = 0;
};

// `[name tid=12]`, `[tid=12]` or `[name]`. The profiler does not escape `;` or `]` in a name.
std::optional<ThreadFrame> take_thread_frame(std::string_view& stack);

struct CollapsedLine {
  ProfileSample sample;
  bool too_deep = false;
};

// The stacks of one block.
struct CollapsedLines {
  std::vector<CollapsedLine> lines;
  std::vector<FrameId> frames;        // of all lines, outermost first
  std::vector<std::uint32_t> depths;  // of each line

  // Gives the lines their stacks. This needs the table that all threads share, so it is a step apart from
  // lexing.
  void intern_stacks(SymbolWriter& symbols);
};

// Takes a block's lines apart, and interns their frames.
class CollapsedLexer {
 public:
  // Empties `lexed`.
  CollapsedLexer(CollapsedLines& lexed, bool has_signatures, SymbolWriter& symbols);

  // Adds a line if this is a stack with a count.
  bool read(std::string_view line);
  // Interns the frames that still wait. Call it after the last line.
  void flush();

 private:
  CollapsedLines& lexed_;
  bool has_signatures_;  // whose semicolons do not end a frame: a.B.c(Ljava/lang/String;)V
  SymbolWriter& symbols_;
  std::vector<std::string_view> frames_;  // not yet interned
};

// Sums the lines of one profile.
class CollapsedParser {
 public:
  explicit CollapsedParser(FileOutput& out);
  ~CollapsedParser();

  // Makes `add` faster for these lines.
  void expect(std::span<const CollapsedLine> lines) const;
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
