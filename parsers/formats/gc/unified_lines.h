// What a line of -Xlog:gc says by itself. That needs no context, so any thread may read it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "parsers/model/gc.h"
#include "parsers/output/symbol_writer.h"

namespace tmprof {

enum class UnifiedLine : std::uint8_t {
  No,
  Detail,  // of such a log, but nothing that is kept
  Record,
};

struct UnifiedRecord {
  GcTime time;
  std::optional<std::uint64_t> collection;  // the number in `GC(12)`
  std::string_view message;                 // what follows that and the decorators
  std::optional<GcPause> pause;             // if the line ends one
  bool is_for_remark = false;               // the pause is CMS's scavenge before a remark
  bool decorated = false, decorated_by_jvm = false;
};

// A Record is added to `records`, and its `line` is narrowed to where it begins.
UnifiedLine lex_unified_line(std::string_view& line, std::vector<UnifiedRecord>& records,
                             SymbolWriter& symbols);

// Of a collection's message.
bool tells_of_failed_evacuation(std::string_view message);
bool is_zgc_cycle(std::string_view message);

}  // namespace tmprof
