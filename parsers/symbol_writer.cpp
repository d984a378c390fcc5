#include "parsers/symbol_writer.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <array>

#include "parsers/frame_spelling.h"
#include "parsers/limits.h"
#include "parsers/model/hashing.h"
#include "parsers/model/text_arena.h"

namespace tmprof {
namespace {

// Ids by the text that they were made from. It starts afresh when it grows large.
template <class Id>
class TextCache {
 public:
  template <class Make>
  Id get(std::string_view text, Make make) {
    const std::size_t hash = TextHash{}(text);
    if (const auto known = ids_.find(text, hash); known != ids_.end()) return known->second;
    const Id id = make();
    if (texts_.size() > kMaxBytes || ids_.size() > kMaxEntries) {
      ids_.clear();
      texts_.clear();
    }
    ids_.emplace(texts_.keep(text), id);
    return id;
  }

 private:
  static constexpr std::size_t kMaxBytes = 16 * limits::kMiB, kMaxEntries = 250'000;

  TextArena texts_;
  tsl::robin_map<std::string_view, Id, TextHash, std::equal_to<>,
                 std::allocator<std::pair<std::string_view, Id>>,
                 /*StoreHash=*/true>
      ids_;
};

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
  std::array<KnownThread, 1U << 11U> threads;
};

SymbolWriter::SymbolWriter(Symbols& symbols, std::mutex& mutex)
    : symbols_(symbols), mutex_(mutex), caches_(std::make_unique<Caches>()) {}

SymbolWriter::~SymbolWriter() = default;

NameId SymbolWriter::add_name(std::string_view text) {
  check_room(symbols_.name_count(), limits::kDistinctNames, "names");
  return symbols_.intern(text.substr(0, limits::kNameBytes));
}

FrameId SymbolWriter::add_frame(FrameKind kind, std::string_view function, std::string_view file,
                                std::uint32_t line) {
  const std::lock_guard lock(mutex_);
  check_room(symbols_.frame_count(), limits::kDistinctNames, "frames");
  return symbols_.intern(Frame{add_name(function), add_name(file), line, kind});
}

NameId SymbolWriter::name(std::string_view text) {
  return caches_->names.get(text, [&] {
    const std::lock_guard lock(mutex_);
    return add_name(text);
  });
}

ThreadId SymbolWriter::thread(NameId thread_name, std::uint64_t os_id) {
  const Thread wanted{thread_name, os_id};
  auto& known = caches_->threads[hash_pair(wanted.name, os_id) % caches_->threads.size()];
  if (known.thread != wanted) {
    const std::lock_guard lock(mutex_);
    check_room(symbols_.thread_count(), limits::kDistinctNames, "threads");
    known = {wanted, symbols_.intern(wanted)};
  }
  return known.id;
}

FrameId SymbolWriter::trace_element(std::string_view text) {
  return caches_->trace_elements.get(text, [&] {
    const SpelledFrame spelled = spell_trace_element(text);
    return add_frame(spelled.kind, spelled.function, spelled.file, spelled.line);
  });
}

FrameId SymbolWriter::profiler_frame(std::string_view text) {
  return caches_->profiler_frames.get(text, [&] {
    const SpelledFrame spelled = spell_profiler_frame(text);
    return add_frame(spelled.kind, spelled.function, spelled.file, spelled.line);
  });
}

FrameId SymbolWriter::frame(FrameKind kind, std::string_view function, std::string_view file,
                            std::uint32_t line) {
  if (kind == FrameKind::Java) return add_frame(kind, spell_java_name(function), file, line);
  return add_frame(kind, function, file, line);
}

StackId SymbolWriter::stack(std::span<const FrameId> frames, StackId caller) {
  std::unique_lock lock(mutex_, std::defer_lock);
  for (const FrameId frame : frames) {
    Caches::Call& known = caches_->call(caller, frame);
    if (known.caller != caller || known.frame != frame || known.stack == StackId::Empty) {
      if (!lock) lock.lock();
      check_room(symbols_.stack_count(), limits::kDistinctCalls, "call paths");
      known = {caller, frame, symbols_.push(caller, frame)};
    }
    caller = known.stack;
  }
  return caller;
}

}  // namespace tmprof
