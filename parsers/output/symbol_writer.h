#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "parsers/model/symbols.h"

namespace tmprof {

struct SpelledFrame;

// Stacks have a lock of their own, which is held for far longer at a time than a new name's.
struct SymbolLocks {
  std::mutex names;  // and frames and threads
  std::mutex stacks;
};

// One thread's way into the Symbols that all reading threads share. It remembers what it has seen, so that
// only new text takes the lock or is spelled. Throws LimitError once the table is full.
class SymbolWriter {
 public:
  SymbolWriter(Symbols& symbols, SymbolLocks& locks);
  ~SymbolWriter();

  NameId name(std::string_view text);
  ThreadId thread(NameId name, std::uint64_t os_id);
  ThreadId thread(std::string_view text, std::uint64_t os_id) { return thread(name(text), os_id); }

  // These three give a frame its one spelling: see frame_spelling.h.
  FrameId trace_element(std::string_view text);
  FrameId profiler_frame(std::string_view text);
  // For formats that state the kind. A Java `function` is `class.method`, with dots or slashes.
  FrameId frame(FrameKind kind, std::string_view function, std::string_view file = {},
                std::uint32_t line = 0);

  // The stack in which `caller` calls `frames`, outermost first.
  StackId stack(std::span<const FrameId> frames, StackId caller = StackId::Empty);
  StackId push(StackId caller, FrameId frame) { return stack({&frame, 1}, caller); }

  // These two do many at once, which is far faster. The first appends to `ids`; for the second, see
  // Symbols::push_all.
  void profiler_frames(std::span<const std::string_view> texts, std::vector<FrameId>& ids);
  std::vector<StackId> stacks(std::span<const FrameId> frames, std::span<const std::uint32_t> sizes);

  // Calls `use(const Symbols&)` while no thread writes.
  template <class Use>
  auto read(Use use) const {
    const std::scoped_lock lock(locks_.names, locks_.stacks);
    return use(static_cast<const Symbols&>(symbols_));
  }

 private:
  struct Caches;

  // These two need the lock of names.
  NameId add_name(std::string_view text);
  FrameId add_frame(const SpelledFrame& spelled);
  FrameId lock_and_add(const SpelledFrame& spelled);

  Symbols& symbols_;
  SymbolLocks& locks_;
  std::unique_ptr<Caches> caches_;
};

}  // namespace tmprof
