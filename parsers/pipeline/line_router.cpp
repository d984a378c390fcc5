#include "parsers/pipeline/line_router.h"

#include <fmt/core.h>

#include <set>

#include "parsers/formats/dumps/dump_parser.h"
#include "parsers/formats/dumps/fragment_parser.h"
#include "parsers/formats/gc/legacy_parser.h"
#include "parsers/formats/gc/unified_parser.h"
#include "parsers/model/limits.h"
#include "parsers/pipeline/registry.h"
#include "parsers/text/clock.h"
#include "parsers/text/path_label.h"
#include "parsers/text/scan.h"

namespace tmprof {

using namespace scan;

namespace {

// Cut between words, so that a secret is either left out or whole enough to be masked.
std::string quoted_beginning(std::string_view line) {
  constexpr std::size_t kShown = 100;
  line = trim(line);
  if (line.size() <= kShown) return std::string(line);
  const std::size_t end = line.find_last_of(" \t,", kShown);
  return std::string(line.substr(0, end == npos ? kShown : end)) + " ...";
}

}  // namespace

// One parser of each kind, for the lines of one JVM.
class LineRouter::Parsers {
 public:
  explicit Parsers(FileOutput& out)
      : dumps_(out),
        unified_gc_(out),
        legacy_gc_(out),
        collapsed_(out),
        others_(make_line_parsers(out)),
        fragment_(out) {}

  // Returns whether the line is accounted for.
  bool read(const Block& block, const LexedLine& lexed, const Line& line) {
    if (read_by_kind(block, lexed, line)) {
      // jstack's date may as well head another kind of snapshot.
      if (constexpr std::size_t kDateSize = 19;
          line.text.size() == kDateSize && starts_with_date(line.text)) {
        for (const auto& parser : others_) parser->see_date(line);
      }
      return true;
    }
    const bool is_logs = lexed.kind == LineKind::LogRecord || lexed.kind == LineKind::Frame;
    for (const auto& parser : std::span(others_).last(is_logs ? 1 : others_.size())) {
      if (parser->read(line)) return true;
    }
    return lexed.kind == LineKind::GcDetail || trim(line.text).empty() || fragment_.read(line);
  }

  void expect(const Block& block) const { collapsed_.expect(block.samples.lines); }

  void finish(bool in_mid_line) {
    dumps_.finish(in_mid_line);
    unified_gc_.finish();
    legacy_gc_.finish();
    collapsed_.finish();
    for (const auto& parser : others_) parser->finish();
  }

  void add_fragment() { fragment_.finish(); }

 private:
  bool read_by_kind(const Block& block, const LexedLine& lexed, const Line& line) {
    switch (lexed.kind) {
      case LineKind::Frame:
        return dumps_.read_frame(static_cast<FrameId>(lexed.value));
      case LineKind::Thread:
        dumps_.read_whole(line, block.threads[lexed.value]);
        return true;
      case LineKind::Sample:
        collapsed_.add(block.samples.lines[lexed.value], line.number);
        return true;
      case LineKind::BrokenSample:
        collapsed_.add_broken(line.number);
        return false;
      case LineKind::PrefixedDump:
        return dumps_.read_prefixed(line, lexed.value);
      case LineKind::LogRecord:
        dumps_.pass_over(line);
        return false;
      case LineKind::UnifiedGc:
        return unified_gc_.read(block.unified_gc[lexed.value], line.number);
      case LineKind::LegacyGc:
        return dumps_.read(line) || legacy_gc_.read(line, &block.legacy_gc[lexed.value]);
      case LineKind::GcDetail:
        return unified_gc_.is_log() || legacy_gc_.is_log() || dumps_.read(line);
      default:
        return dumps_.read(line) || legacy_gc_.read(line);
    }
  }

  DumpParser dumps_;
  UnifiedGcParser unified_gc_;
  LegacyGcParser legacy_gc_;
  CollapsedParser collapsed_;
  std::vector<std::unique_ptr<LineParser>> others_;
  FragmentParser fragment_;
};

LineRouter::LineRouter(FileOutput& out) : out_(out) { switch_to(""); }

LineRouter::~LineRouter() = default;

void LineRouter::switch_to(std::string_view jvm) {
  auto found = parsers_.find(jvm);
  if (found == parsers_.end()) {
    if (parsers_.size() > limits::kJvmsPerFile) {
      throw LimitError(fmt::format("it names more than {} pods or containers", limits::kJvmsPerFile));
    }
    found = parsers_.emplace(jvm, std::make_unique<Parsers>(out_)).first;
  }
  current_ = found->second.get();
  jvm_ = jvm;
  out_.set_jvm_hint(jvm);
}

// Container: container_e01_1700000000000_0001_01_000002 on worker-3_8041
// LogType:taskmanager.out
bool LineRouter::read_yarn_line(std::string_view line) {
  if (starts(line, "Container: container_")) {
    in_yarn_bundle_ = true;
    switch_to(before(after(line, " "), ' '));
    return true;
  }
  if (!in_yarn_bundle_) return false;
  if (starts(line, "LogType:")) {
    current_->finish(false);
    parsers_.erase(jvm_);
    switch_to(std::string(jvm_));
    return true;
  }
  return starts(line, "LogAggregationType:") || starts(line, "LogLastModifiedTime:") ||
         starts(line, "LogLength:") || starts(line, "LogContents:") || starts(line, "Log Contents:") ||
         starts(line, "Log Upload Time:") || starts(line, "End of LogType:") || starts(line, "**********");
}

void LineRouter::begin_line_of_file(const OpenedText& opened, const OpenedText::Origin& origin) {
  ++line_number_;
  time_ = origin.time;
  if (origin.process) switch_to(opened.processes.at(*origin.process));
}

void LineRouter::read(const Block& block) {
  if (block.follows_long_line) {
    out_.warn(fmt::format("line {} is longer than {} MiB and is left out", ++line_number_,
                          limits::kLineBytes / limits::kMiB));
  }
  current_->expect(block);
  const std::vector<OpenedText::Origin>& origins = block.opened.origins;
  auto origin = origins.begin();
  time_.reset();
  for (const LexedLine& lexed : block.lines) {
    const std::string_view text(block.text.data() + lexed.start, lexed.size);
    if (origins.empty()) ++line_number_;
    for (; origin != origins.end() && origin->start <= lexed.start; ++origin)
      begin_line_of_file(block.opened, *origin);
    lines_ += text.empty() ? 0 : 1;
    if (lexed.kind == LineKind::Other && read_yarn_line(text)) continue;
    const LexedRecord* record = lexed.kind == LineKind::LogRecord ? &block.records[lexed.value] : nullptr;
    if (!current_->read(block, lexed, {text, line_number_, time_, record}) && unread_lines_++ == 0)
      first_unread_ = fmt::format("line {}: {}", line_number_, quoted_beginning(text));
    if (lexed.kind == LineKind::Thread) {
      const WholeThread& thread = block.threads[lexed.value];
      line_number_ += thread.lines;
      lines_ += thread.lines - thread.blank_lines;
    }
  }
  line_number_ += origins.end() - origin;
  if (!block.text.empty()) ends_in_mid_line_ = ends_inside_dump_line(block.text);
}

// A word of a prefix names a JVM only if it says so, or parts the file into several.
void LineRouter::name_jvms() {
  std::set<std::string> names;
  for (std::size_t i = 0; i < out_.source_count(); ++i)
    names.insert(out_.source(static_cast<SourceId>(i)).jvm_hint);
  names.erase("");
  for (std::size_t i = 0; i < out_.source_count(); ++i) {
    std::string& name = out_.source(static_cast<SourceId>(i)).jvm_hint;
    if (starts(name, kPodMark)) {
      name.erase(0, kPodMark.size());
    } else if (names.size() == 1 && parsers_.contains(name) && !in_yarn_bundle_ &&
               grouping::label_of_folder(name).kind != grouping::LabelKind::Process) {
      name.clear();
    }
  }
}

void LineRouter::report_unread_lines() {
  constexpr std::uint64_t kFewLines = 20;
  if (out_.source_count() == 0) {
    if (out_.has_warnings() || lines_ == 0) return;
    return out_.warn(unread_lines_ == 0 ? "nothing in it is of Flink or of a JVM's threads"
                                        : "nothing in it is of a format that tmprof reads; " + first_unread_);
  }
  // They are the file's, not any one source's.
  auto& unread = out_.source(SourceId{}).counts.unread_lines;
  unread = unread.value_or(0) + unread_lines_;
  if (unread_lines_ > kFewLines && 3 * unread_lines_ > lines_) {
    out_.warn(fmt::format("{} of its {} lines are of no format that tmprof reads; the first is {}",
                          unread_lines_, lines_, first_unread_));
  }
}

void LineRouter::finish() {
  for (const auto& [jvm, parsers] : parsers_) {
    out_.set_jvm_hint(jvm);
    parsers->finish(ends_in_mid_line_ && parsers.get() == current_);
  }
  // Beside anything else, frames without a heading are what is left of a cut trace.
  if (out_.source_count() == 0) current_->add_fragment();
  name_jvms();
  report_unread_lines();
}

}  // namespace tmprof
