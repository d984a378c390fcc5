#include "parsers/symbol_writer.h"

#include <fmt/core.h>

#include <array>

#include "parsers/frame_spelling.h"
#include "parsers/limits.h"
#include "parsers/model/hashing.h"
#include "parsers/text_cache.h"

namespace tmprof {
namespace {

void check_room(std::size_t count, std::size_t limit, std::string_view what) {
  if (count > limit) throw LimitError(fmt::format("the inputs hold more than {} distinct {}", limit, what));
}

}  // namespace

struct SymbolWriter::Caches {
  // The two arrays keep the latest entry for each hash.
  struct Call {
    StackId caller = StackId::Empty;
    FrameId frame{};
    StackId stack = StackId::Empty;  // Empty in an unused entry
  };
  struct KnownThread {
    Thread thread;
    ThreadId id = ThreadId::Unknown;
  };

  Call& call(StackId caller, FrameId frame) { return calls[hash_pair(caller, frame) % calls.size()]; }

  TextCache<NameId> names;
  TextCache<FrameId> trace_elements, profiler_frames;
  std::array<Call, 1U << 15U> calls;
  std::array<KnownThread, 1U << 14U> threads;
  std::vector<FrameId> frame_ids;  // kept for its room
};

SymbolWriter::SymbolWriter(Symbols& symbols, std::mutex& mutex)
    : symbols_(symbols), mutex_(mutex), caches_(std::make_unique<Caches>()) {}

SymbolWriter::~SymbolWriter() = default;

NameId SymbolWriter::add_name(std::string_view text) {
  check_room(symbols_.name_count(), limits::kDistinctNames, "names");
  return symbols_.intern(text.substr(0, limits::kNameBytes));
}

FrameId SymbolWriter::add_frame(const SpelledFrame& spelled) {
  const auto lock = lock_symbols();
  check_room(symbols_.frame_count(), limits::kDistinctNames, "frames");
  return symbols_.intern(
      Frame{add_name(spelled.function), add_name(spelled.file), spelled.line, spelled.kind});
}

// The lock is held for so short a time that trying again is far cheaper than going to sleep.
std::unique_lock<std::mutex> SymbolWriter::lock_symbols() const {
  constexpr int kTries = 200;
  for (int i = 0; i < kTries; ++i) {
    if (mutex_.try_lock()) return {mutex_, std::adopt_lock};
  }
  return std::unique_lock(mutex_);
}

NameId SymbolWriter::name(std::string_view text) {
  return caches_->names.get(text, [this](std::string_view unknown) {
    const auto lock = lock_symbols();
    return add_name(unknown);
  });
}

ThreadId SymbolWriter::thread(NameId thread_name, std::uint64_t os_id) {
  const Thread wanted{thread_name, os_id};
  auto& known = caches_->threads[hash_pair(wanted.name, os_id) % caches_->threads.size()];
  if (known.thread != wanted) {
    const auto lock = lock_symbols();
    check_room(symbols_.thread_count(), limits::kDistinctNames, "threads");
    known = {wanted, symbols_.intern(wanted)};
  }
  return known.id;
}

FrameId SymbolWriter::trace_element(std::string_view text) {
  return caches_->trace_elements.get(
      text, [this](auto unknown) { return add_frame(spell_trace_element(unknown)); });
}

FrameId SymbolWriter::profiler_frame(std::string_view text) {
  return caches_->profiler_frames.get(
      text, [this](auto unknown) { return add_frame(spell_profiler_frame(unknown)); });
}

FrameId SymbolWriter::frame(FrameKind kind, std::string_view function, std::string_view file,
                            std::uint32_t line) {
  return add_frame(
      {kind == FrameKind::Java ? spell_java_name(function) : std::string(function), file, line, kind});
}

StackId SymbolWriter::stack(std::span<const FrameId> frames, StackId caller) {
  std::unique_lock<std::mutex> lock;
  for (const FrameId frame : frames) {
    Caches::Call& known = caches_->call(caller, frame);
    if (known.caller != caller || known.frame != frame || known.stack == StackId::Empty) {
      if (!lock) lock = lock_symbols();
      check_room(symbols_.stack_count(), limits::kDistinctCalls, "call paths");
      known = {caller, frame, symbols_.push(caller, frame)};
    }
    caller = known.stack;
  }
  return caller;
}

std::vector<StackId> SymbolWriter::profiler_stacks(std::span<const std::string_view> frames,
                                                   std::span<const std::uint32_t> sizes) {
  std::vector<FrameId>& ids = caches_->frame_ids;
  ids.clear();
  caches_->profiler_frames.get_all(frames, ids,
                                   [this](auto unknown) { return add_frame(spell_profiler_frame(unknown)); });
  const auto lock = lock_symbols();
  check_room(symbols_.stack_count(), limits::kDistinctCalls, "call paths");
  return symbols_.push_all(ids, sizes);
}

}  // namespace tmprof
