#include "parsers/formats/profiles/collapsed.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "parsers/model/limits.h"
#include "parsers/model/pair_table.h"
#include "parsers/output/deep_stacks.h"
#include "parsers/text/scan.h"
#include "parsers/text/split.h"

namespace tmprof {
namespace {

using namespace scan;

// Removes the count from the end of `line`, and returns its digits.
std::string_view take_count(std::string_view& line) {
  const std::string_view text = trim_right(line);
  std::size_t start = text.size();
  while (start > 0 && is_digit(text[start - 1])) --start;
  if (start == text.size() || start < 2 || !is_blank(text[start - 1])) return {};
  line = trim(text.substr(0, start));
  return line.empty() ? line : text.substr(start);
}

// The profiler's own notes: [unknown], [GC_active], [no_Java_frame], [break_compiled]
bool is_marker(std::string_view name) {
  const bool one_word =
      std::all_of(name.begin(), name.end(), [](char c) { return is_lower(c) || is_upper(c) || c == '_'; });
  return one_word && (contains(name, '_') || name == "unknown" || name == "deopt" || name == "safepoint" ||
                      name == "truncated" || name == "vdso");
}

// `$ asprof -d 30 -o collapsed 4012` ends in a number too, and so do prints and log lines.
bool could_be_a_root(std::string_view frame) {
  if (frame.empty() || is_digit(frame.front()) || frame.front() == '#') return false;
  return !contains(frame, ' ') || !(contains(frame, " -") || contains(frame, "$ ") || contains(frame, "# ") ||
                                    contains(frame, ": ") || contains(frame, "> "));
}

std::size_t end_of_frame_with_signature(std::string_view stack) {
  const std::size_t end = stack.find(';');
  const std::string_view frame = stack.substr(0, end);
  if (!contains(frame, '(') || contains(frame, ')')) return end;
  // A class that is returned ends in a semicolon of its own.
  const std::size_t close = stack.find(')'), next = stack.find(';', close);
  if (next == npos) return npos;
  const std::string_view rest = stack.substr(next + 1);
  return rest.empty() || starts(rest, ";") || starts(rest, "_[") ? stack.find(';', next + 1) : next;
}

std::string_view take_frame_with_signature(std::string_view& stack) {
  const std::string_view frame = stack.substr(0, end_of_frame_with_signature(stack));
  stack.remove_prefix(std::min(frame.size() + 1, stack.size()));
  return frame;
}

}  // namespace

std::optional<ThreadFrame> take_thread_frame(std::string_view& stack) {
  if (!starts(stack, "[")) return std::nullopt;
  for (std::size_t at = stack.find("tid="); at != npos; at = stack.find("tid=", at + 1)) {
    std::string_view rest = stack.substr(at + 4);
    const auto id = take_integer(rest);
    if (!id || !take(rest, "]") || !(rest.empty() || take(rest, ";"))) continue;
    const ThreadFrame thread{trim_right(stack.substr(1, at - 1)), *id};
    stack = rest;
    return thread;
  }
  const std::size_t end = stack.find("];");
  if (end == npos || is_marker(stack.substr(1, end - 1))) return std::nullopt;
  const ThreadFrame thread{stack.substr(1, end - 1)};
  stack.remove_prefix(end + 2);
  return thread;
}

bool is_surely_collapsed(std::string_view line) {
  if (line.empty() || !is_digit(line.back()) || take_count(line).empty()) return false;
  if (const auto thread = take_thread_frame(line)) return thread->os_id != 0;
  return starts(line, "java/lang/Thread.run") || starts(line, "java.lang.Thread.run;") ||
         starts(line, "start_thread;");
}

bool looks_collapsed(std::string_view head) {
  constexpr int kEnoughLines = 40, kLongestPreamble = 8;
  int stacks = 0, lone_frames = 0, others = 0;
  bool sure = false;
  while (!head.empty() && stacks + others < kEnoughLines) {
    const bool is_cut = !contains(head, '\n');
    std::string_view line = trim(take_line(head));
    if (line.empty()) continue;
    sure = sure || is_surely_collapsed(line);
    const bool has_count = !take_count(line).empty() || (is_cut && line.size() > 4 * limits::kKiB);
    const bool has_thread = has_count && take_thread_frame(line).has_value();
    if (!has_count || (!has_thread && (!could_be_a_root(before(line, ';')) || contains(line, "; ")))) {
      others += is_cut && stacks > 0 ? 0 : 1;
    } else if (has_thread || contains(line, ';')) {
      ++stacks;
      sure = sure || contains(line, "_[") || contains(line, "java/");
    } else {
      ++lone_frames;
    }
  }
  return stacks > 0 && (2 * others <= stacks + lone_frames || (sure && others <= kLongestPreamble));
}

CollapsedLexer::CollapsedLexer(CollapsedLines& lexed, bool has_signatures, SymbolWriter& symbols)
    : lexed_(lexed), has_signatures_(has_signatures), symbols_(symbols) {
  lexed.lines.clear();
  lexed.frames.clear();
  lexed.depths.clear();
}

bool CollapsedLexer::read(std::string_view line) {
  std::string_view digits = take_count(line);
  if (digits.empty()) return false;
  const auto thread = take_thread_frame(line);
  if (!thread && !could_be_a_root(before(line, ';'))) return false;
  const auto count = take_integer(digits);
  CollapsedLine& read = lexed_.lines.emplace_back();
  read.sample.weight = count.value_or(UINT64_MAX);
  if (thread) read.sample.thread = symbols_.thread(thread->name, thread->os_id);

  // Only a long line can be too deep, and it must then stand alone.
  if (line.size() > limits::kStackFrames) flush();
  const std::size_t earlier = frames_.size();
  const auto add_frame = [this](std::string_view frame) {
    if (!frame.empty()) frames_.emplace_back(frame.data(), frame.size());
  };
  if (has_signatures_) {
    while (!line.empty()) add_frame(take_frame_with_signature(line));
  } else {
    for_each_piece(line, ';', add_frame);
  }
  read.too_deep = frames_.size() - earlier > limits::kStackFrames;
  if (read.too_deep) drop_middle_frames(frames_);
  lexed_.depths.push_back(frames_.size() - earlier);
  if (constexpr std::size_t kBatch = 200; frames_.size() >= kBatch) flush();
  return true;
}

void CollapsedLexer::flush() {
  symbols_.profiler_frames(frames_, lexed_.frames);
  frames_.clear();
}

void CollapsedLines::intern_stacks(SymbolWriter& symbols) {
  if (lines.empty()) return;
  const std::vector<StackId> stacks = symbols.stacks(frames, depths);
  for (std::size_t i = 0; i < stacks.size(); ++i) lines[i].sample.stack = stacks[i];
}

// Places in Profile::samples, counted from 1.
struct CollapsedParser::Index : PairTable<ThreadId, StackId> {};

CollapsedParser::CollapsedParser(FileOutput& out) : out_(out) {}
CollapsedParser::~CollapsedParser() = default;

void CollapsedParser::expect(std::span<const CollapsedLine> lines) const {
  if (!index_) return;
  for (const CollapsedLine& line : lines) index_->prefetch(line.sample.thread, line.sample.stack);
}

void CollapsedParser::add(const CollapsedLine& line, std::uint64_t line_number) {
  if (line.sample.weight > limits::kProfileWeight - total_) {
    out_.warn(fmt::format("the count on line {} is too large to be true; the line is left out", line_number));
    return;
  }
  if (line.too_deep && !std::exchange(warned_of_depth_, true)) {
    out_.warn(fmt::format("the stack on line {} is deeper than {} frames; its middle is left out",
                          line_number, limits::kStackFrames));
  }
  if (line.sample.weight == 0) return;
  if (!index_) {
    index_ = std::make_unique<Index>();
    profile_ = {.source = out_.add_source(SourceKind::Profile, "collapsed"), .kind_guessed = true};
  }
  std::vector<ProfileSample>& samples = profile_.samples;
  const std::size_t place = index_->find_or_add(line.sample.thread, line.sample.stack, samples.size() + 1);
  if (place <= samples.size()) {
    samples[place - 1].weight += line.sample.weight;
  } else {
    out_.count_record();
    samples.push_back(line.sample);
  }
  total_ += line.sample.weight;
}

void CollapsedParser::add_broken(std::uint64_t line_number) {
  if (index_)
    out_.warn_of_damage(
        fmt::format("the stack on line {} is cut short or damaged, and is left out", line_number));
}

void CollapsedParser::finish() {
  if (!index_) return;
  index_.reset();
  out_.source(profile_.source).counts.samples = total_;
  out_.add(std::move(profile_));
}

}  // namespace tmprof
