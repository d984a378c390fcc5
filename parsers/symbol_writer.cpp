#include "parsers/symbol_writer.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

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
  using Entry = std::pair<std::string_view, Id>;

  // The entry's text is a copy that lasts until the cache starts afresh.
  template <class Make>
  const Entry& get(std::string_view text, Make make) {
    if (const auto known = ids_.find(text); known != ids_.end()) return *known;
    const Id id = make();
    if (is_full()) {
      ids_.clear();
      texts_.clear();
    }
    return *ids_.emplace(texts_.keep(text), id).first;
  }

  // Whether the next new text will make it start afresh.
  bool is_full() const { return texts_.size() > kMaxBytes || ids_.size() > kMaxEntries; }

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

  // The frame that last followed a stack in a collapsed line, and the stack that the two made.
  struct Sequel {
    const char* text = nullptr;  // in `profiler_frames`
    std::uint32_t size = 0;
    StackId stack = StackId::Empty;
  };

  Call& call(StackId caller, FrameId frame) { return calls[hash_pair(caller, frame) % calls.size()]; }

  TextCache<NameId> names;
  TextCache<FrameId> trace_elements, profiler_frames;
  std::array<Call, 1U << 15U> calls;
  std::array<KnownThread, 1U << 13U> threads;
  std::vector<Sequel> sequels;  // by StackId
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
  return symbols_.intern(Frame{add_name(spelled.function), add_name(spelled.file), spelled.line, spelled.kind});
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
  const auto add = [&] {
    const auto lock = lock_symbols();
    return add_name(text);
  };
  return caches_->names.get(text, add).second;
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
  return caches_->trace_elements.get(text, [&] { return add_frame(spell_trace_element(text)); }).second;
}

std::pair<std::string_view, FrameId> SymbolWriter::find_profiler_frame(std::string_view text) {
  return caches_->profiler_frames.get(text, [&] {
    if (caches_->profiler_frames.is_full()) caches_->sequels.clear();  // they point into it
    return add_frame(spell_profiler_frame(text));
  });
}

FrameId SymbolWriter::profiler_frame(std::string_view text) { return find_profiler_frame(text).second; }

FrameId SymbolWriter::frame(FrameKind kind, std::string_view function, std::string_view file,
                            std::uint32_t line) {
  return add_frame({kind == FrameKind::Java ? spell_java_name(function) : std::string(function), file, line, kind});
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

// Stacks mostly go on as they did before. One comparison then does for finding the frame's end, hashing it and
// looking up both it and the longer stack.
StackId SymbolWriter::collapsed_stack(std::string_view frames) {
  constexpr std::size_t kMostSequels = 1U << 20U;
  std::vector<Caches::Sequel>& sequels = caches_->sequels;
  StackId at = StackId::Empty;
  while (!frames.empty()) {
    Caches::Sequel next = index_of(at) < sequels.size() ? sequels[index_of(at)] : Caches::Sequel{};
    const bool ends_there = next.size == frames.size() || (next.size < frames.size() && frames[next.size] == ';');
    if (next.size == 0 || !ends_there || !frames.starts_with({next.text, next.size})) {
      const std::string_view text = frames.substr(0, frames.find(';'));
      if (text.empty()) {
        frames.remove_prefix(1);
        continue;
      }
      const auto [kept, id] = find_profiler_frame(text);
      next = {kept.data(), static_cast<std::uint32_t>(kept.size()), push(at, id)};
      if (index_of(at) < kMostSequels) {
        if (index_of(at) >= sequels.size()) sequels.resize(index_of(at) + 1);
        sequels[index_of(at)] = next;
      }
    }
    at = next.stack;
    frames.remove_prefix(std::min<std::size_t>(next.size + 1, frames.size()));
  }
  return at;
}

}  // namespace tmprof
