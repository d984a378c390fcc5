#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/bytes/input.h"
#include "parsers/envelopes/envelope.h"
#include "parsers/formats/dumps/whole_threads.h"
#include "parsers/formats/gc/legacy_lines.h"
#include "parsers/formats/gc/unified_lines.h"
#include "parsers/formats/logs/lexed_record.h"
#include "parsers/formats/profiles/collapsed.h"

namespace tmprof {

// What a line is, as far as can be told without the lines before it.
enum class LineKind : std::uint8_t {
  Other,
  Frame,   // `value` is its FrameId
  Thread,  // a header, which stands for its whole entry; `value` is its index in Block::threads
  Sample,  // `value` is its index in Block::samples
  BrokenSample,
  PrefixedDump,  // `value` is where a banner or header begins in it
  UnifiedGc,     // `value` is its index in Block::unified_gc
  LegacyGc,      // `value` is its index in Block::legacy_gc
  GcDetail,
  LogRecord,  // in Flink's own layout; `value` is its index in Block::records
};

struct LexedLine {
  std::uint32_t start = 0, size = 0;  // within Block::text
  std::uint32_t value = 0;
  LineKind kind = LineKind::Other;
};

// A piece of a text file that ends with a whole line.
struct Block {
  std::string_view text;
  bool follows_long_line = false;  // one that was left out
  std::vector<LexedLine> lines;
  std::vector<WholeThread> threads;
  CollapsedLines samples;
  std::vector<LexedRecord> records;
  std::vector<UnifiedRecord> unified_gc;
  std::vector<LegacyRecord> legacy_gc;
  OpenedText opened;  // behind `text` if the lines came in an envelope; else it has no origins

  std::unique_ptr<char[]> buffer;  // behind `text`
  std::size_t capacity = 0;
};

// Cuts an input into blocks.
class BlockReader {
 public:
  explicit BlockReader(Input& input) : input_(input) {}

  // Sets the block's text. Returns false if it is the last.
  bool next(Block& block);

 private:
  void skip_rest_of_line(Block& block);

  Input& input_;
  std::string carried_;  // the beginning of the next block
};

}  // namespace tmprof
