// -Xlog:gc of JDK 9 and later, with any decorators or none.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "parsers/formats/gc/run_builder.h"
#include "parsers/formats/gc/unified_lines.h"

namespace tmprof {

class UnifiedGcParser {
 public:
  explicit UnifiedGcParser(FileOutput& out) : out_(out), log_(out, "unified_gc") {}

  bool is_log() const { return log_.is_log(); }
  bool read(const UnifiedRecord& record, std::uint64_t line_number);
  void finish();

 private:
  void read_collection(const UnifiedRecord& record, std::uint64_t id);
  void add_pause(GcPause pause, const UnifiedRecord& record, std::uint64_t id);
  void absorb_nested(GcPause& pause, std::uint64_t id);
  void read_cycle(std::string_view message, std::uint64_t id, const GcTime& end, bool minor);
  bool read_stop(std::string_view message, const GcTime& time);
  bool read_setup(std::string_view message, const GcTime& time);

  FileOutput& out_;
  GcRunBuilder log_;
  std::optional<std::uint64_t> failed_id_, last_pause_id_, last_cycle_id_;
  std::uint64_t line_number_ = 0, unfinished_pause_line_ = 0;
  bool last_pause_was_for_remark_ = false;
  std::string operation_;  // JDK 9 to 12 name a safepoint on a line of its own
};

}  // namespace tmprof
