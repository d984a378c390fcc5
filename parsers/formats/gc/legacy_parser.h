// -verbose:gc and -XX:+PrintGCDetails, up to JDK 8.
#pragma once

#include <string_view>

#include "parsers/formats/gc/legacy_lines.h"
#include "parsers/formats/gc/run_builder.h"
#include "parsers/formats/parser.h"

namespace tmprof {

class LegacyGcParser {
 public:
  explicit LegacyGcParser(FileOutput& out) : out_(out), log_(out, "legacy_gc") {}

  bool is_log() const { return log_.is_log(); }
  // `alone` is what BracketReader::read_alone has made of the line, if it was asked.
  bool read(const Line& line, const LegacyRecord* alone = nullptr);
  void finish();

 private:
  bool read_brackets(const Line& line, const LegacyRecord* alone);
  bool add(const LegacyRecord& record);
  bool read_pause_without_start(std::string_view line);
  bool read_heap_after_pause(std::string_view text);
  bool read_stopped_time(std::string_view line);
  bool read_banner(std::string_view line);
  void collector_is(Collector collector);

  FileOutput& out_;
  GcRunBuilder log_;
  BracketReader brackets_;
  bool rotated_ = false;
};

}  // namespace tmprof
