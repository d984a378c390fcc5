#include "parsers/output/symbol_writer.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <algorithm>
#include <array>

#include "parsers/model/hashing.h"
#include "parsers/model/limits.h"
#include "parsers/output/frame_spelling.h"
#include "parsers/output/text_cache.h"

namespace tmprof {
namespace {

void check_room(std::size_t count, std::size_t limit, std::string_view what) {
  if (count > limit) throw LimitError(fmt::format("the inputs hold more than {} distinct {}", limit, what));
}

// A lock is mostly held for so short a time that trying again is far cheaper than going to sleep.
std::unique_lock<std::mutex> lock_eagerly(std::mutex& mutex) {
  constexpr int kTries = 200;
  for (int i = 0; i < kTries; ++i) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
  }
  return std::unique_lock(mutex);
}

}  // namespace

struct SymbolWriter::Caches {
  struct Call {
    StackId caller = StackId::Empty;
    FrameId frame{};
    StackId stack = StackId::Empty;  // Empty in an unused entry
  };
  struct ThreadHash {
    std::size_t operator()(const Thread& thread) const { return hash_pair(thread.name, thread.os_id); }
  };

  Call& call(StackId caller, FrameId frame) { return calls[hash_pair(caller, frame) % calls.size()]; }

  TextCache<NameId> names;
  TextCache<FrameId> trace_elements, profiler_frames;
  std::array<Call, 1U << 15U> calls;  // the latest for each hash
  tsl::robin_map<Thread, ThreadId, ThreadHash> threads;
};

SymbolWriter::SymbolWriter(Symbols& symbols, SymbolLocks& locks)
    : symbols_(symbols), locks_(locks), caches_(std::make_unique<Caches>()) {}

SymbolWriter::~SymbolWriter() = default;

NameId SymbolWriter::add_name(std::string_view text) {
  if (text.empty()) return NameId::None;
  check_room(symbols_.name_count(), limits::kDistinctNames, "names");
  return symbols_.intern(text.substr(0, limits::kNameBytes));
}

FrameId SymbolWriter::add_frame(const SpelledFrame& spelled) {
  check_room(symbols_.frame_count(), limits::kDistinctNames, "frames");
  return symbols_.intern(
      Frame{add_name(spelled.function), add_name(spelled.file), spelled.line, spelled.kind});
}

FrameId SymbolWriter::lock_and_add(const SpelledFrame& spelled) {
  const auto lock = lock_eagerly(locks_.names);
  return add_frame(spelled);
}

NameId SymbolWriter::name(std::string_view text) {
  return caches_->names.get(text, [this](std::string_view unknown) {
    const auto lock = lock_eagerly(locks_.names);
    return add_name(unknown);
  });
}

ThreadId SymbolWriter::thread(NameId thread_name, std::uint64_t os_id) {
  const Thread wanted{thread_name, os_id};
  if (const auto known = caches_->threads.find(wanted); known != caches_->threads.end()) return known->second;
  const auto lock = lock_eagerly(locks_.names);
  check_room(symbols_.thread_count(), limits::kDistinctNames, "threads");
  return caches_->threads.emplace(wanted, symbols_.intern(wanted)).first->second;
}

FrameId SymbolWriter::trace_element(std::string_view text) {
  return caches_->trace_elements.get(
      text, [this](auto unknown) { return lock_and_add(spell_trace_element(unknown)); });
}

FrameId SymbolWriter::profiler_frame(std::string_view text) {
  return caches_->profiler_frames.get(
      text, [this](auto unknown) { return lock_and_add(spell_profiler_frame(unknown)); });
}

FrameId SymbolWriter::frame(FrameKind kind, std::string_view function, std::string_view file,
                            std::uint32_t line) {
  return lock_and_add(
      {kind == FrameKind::Java ? spell_java_name(function) : std::string(function), file, line, kind});
}

StackId SymbolWriter::stack(std::span<const FrameId> frames, StackId caller) {
  std::unique_lock<std::mutex> lock;
  for (const FrameId frame : frames) {
    Caches::Call& known = caches_->call(caller, frame);
    if (known.caller != caller || known.frame != frame || known.stack == StackId::Empty) {
      if (!lock) lock = lock_eagerly(locks_.stacks);
      check_room(symbols_.stack_count(), limits::kDistinctCalls, "call paths");
      known = {caller, frame, symbols_.push(caller, frame)};
    }
    caller = known.stack;
  }
  return caller;
}

void SymbolWriter::profiler_frames(std::span<const std::string_view> texts, std::vector<FrameId>& ids) {
  caches_->profiler_frames.get_all(texts, ids, [this](std::span<const std::string_view> unknown) {
    std::vector<SpelledFrame> spelled(unknown.size());
    std::ranges::transform(unknown, spelled.begin(), spell_profiler_frame);
    std::vector<FrameId> added(unknown.size());
    const auto lock = lock_eagerly(locks_.names);
    for (const SpelledFrame& frame : spelled) symbols_.prefetch(frame.function);
    std::ranges::transform(spelled, added.begin(),
                           [this](const SpelledFrame& frame) { return add_frame(frame); });
    return added;
  });
}

std::vector<StackId> SymbolWriter::stacks(std::span<const FrameId> frames,
                                          std::span<const std::uint32_t> sizes) {
  const auto lock = lock_eagerly(locks_.stacks);
  check_room(symbols_.stack_count(), limits::kDistinctCalls, "call paths");
  return symbols_.push_all(frames, sizes);
}

}  // namespace tmprof
