#include "parsers/pipeline/lexer.h"

#include "parsers/envelopes/content.h"
#include "parsers/formats/dumps/dump_parser.h"
#include "parsers/text/clock.h"
#include "parsers/text/scan.h"
#include "parsers/text/tidy.h"

namespace tmprof {
namespace {

using namespace scan;

// 2025-03-01 12:00:05,123 INFO
bool begins_flink_record(std::string_view line) {
  constexpr std::size_t kLevelAt = 24;
  return starts_with_date(line) && line.size() > kLevelAt && line[kLevelAt - 1] == ' ' &&
         is_log_level(before(line.substr(kLevelAt), ' '));
}

class BlockLexer {
 public:
  BlockLexer(Block& block, const TextTraits& traits, Worker& worker)
      : block_(block),
        traits_(traits),
        symbols_(worker.symbols),
        threads_(worker),
        collapsed_(block.samples, traits.has_signatures, worker.symbols) {}

  void run() {
    for (std::string_view rest = block_.text; !rest.empty();) {
      std::string_view line = take_line(rest);
      // A log that was truncated under a running JVM has a hole of zeros.
      while (!line.empty() && line.front() == '\0') line.remove_prefix(1);
      if (!starts(line, "\"") || !add_thread(line, rest)) classify(line);
    }
    collapsed_.flush();
  }

 private:
  void add(LineKind kind, std::string_view text, std::size_t value = 0) {
    const std::size_t start = text.data() - block_.text.data();
    block_.lines.push_back({static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(text.size()),
                            static_cast<std::uint32_t>(value), kind});
  }

  // In an envelope, the next line may be another JVM's.
  bool add_thread(std::string_view line, std::string_view& rest) {
    auto thread = block_.opened.origins.empty() ? threads_.take(line, rest) : std::nullopt;
    if (!thread) return false;
    add(LineKind::Thread, line, block_.threads.size());
    block_.threads.push_back(std::move(*thread));
    return true;
  }

  bool add_sample(std::string_view line) {
    if (!collapsed_.read(line)) return false;
    add(LineKind::Sample, line, block_.samples.lines.size() - 1);
    return true;
  }

  void classify(std::string_view line) {
    if (line.empty()) return add(LineKind::Other, line);
    const std::string_view words = skip_padding(line);
    if (const std::string_view frame = frame_after_at(words); !frame.empty()) {
      return add(LineKind::Frame, line, index_of(symbols_.trace_element(frame)));
    }
    if (line.front() == '"' || line.front() == '\t') return add(LineKind::Other, line);
    if (begins_flink_record(line)) return add_record(line);
    if (is_legacy_gc_detail(words, starts(line, "   "))) return add(LineKind::GcDetail, line);
    if (traits_.collapsed && add_sample(line)) return;
    if (traits_.collapsed && contains(line, ';')) return add(LineKind::BrokenSample, line);
    std::string_view record = line;
    const UnifiedLine unified = lex_unified_line(record, block_.unified_gc, symbols_);
    if (unified == UnifiedLine::Record) return add(LineKind::UnifiedGc, record, block_.unified_gc.size() - 1);
    if (unified == UnifiedLine::Detail) return add(LineKind::GcDetail, line);
    if (is_surely_collapsed(line) && add_sample(line)) return;
    if (!add_dump(line) && !add_legacy_gc(line)) add(LineKind::Other, line);
  }

  bool add_legacy_gc(std::string_view line) {
    const LegacyRecord* record = brackets_.read_alone(line, symbols_);
    if (record == nullptr) return false;
    add(LineKind::LegacyGc, line, block_.legacy_gc.size());
    block_.legacy_gc.push_back(*record);
    return true;
  }

  void add_record(std::string_view line) {
    if (add_dump(line)) return;
    const auto heading = is_decorated(line) ? std::nullopt : parse_log_heading(line);
    if (!heading) return add(LineKind::Other, line);
    add(LineKind::LogRecord, line, block_.records.size());
    block_.records.emplace_back(*heading);
  }

  // A whole dump may be one message of a log, or follow a print that had no line end.
  bool add_dump(std::string_view line) {
    const std::size_t start = find_prefixed_dump_line(line);
    if (start == npos || trim(line.substr(0, start)).empty()) return false;
    add(LineKind::PrefixedDump, line, start);
    return true;
  }

  Block& block_;
  const TextTraits& traits_;
  SymbolWriter& symbols_;
  WholeThreadReader threads_;
  CollapsedLexer collapsed_;
  BracketReader brackets_;
};

}  // namespace

TextTraits traits_of(std::string head, int year) {
  head.resize(tidy(head).size());
  const bool collapsed = looks_collapsed(head);
  return {Envelope(head, year), collapsed, collapsed && contains(head, ";)")};
}

void lex(Block& block, const TextTraits& traits, Worker& worker) {
  block.text = tidy({block.buffer.get(), block.text.size()});
  block.opened.origins.clear();
  if (const Envelope envelope = traits.collapsed ? traits.envelope : traits.envelope.extended_by(block.text);
      !envelope.empty()) {
    envelope.open(block.text, block.opened);
    block.text = block.opened.text;
  }
  block.lines.clear();
  block.records.clear();
  block.threads.clear();
  block.unified_gc.clear();
  block.legacy_gc.clear();
  BlockLexer(block, traits, worker).run();
}

}  // namespace tmprof
