// Interned names, frames, stacks and threads. The values of ids depend on how the reading was shared among
// threads, so they may be compared for equality and used as indices, but never decide an order in the output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace tmprof {

enum class NameId : std::uint32_t { None = 0 };  // None is the empty string
enum class FrameId : std::uint32_t {};
enum class StackId : std::uint32_t { Empty = 0 };  // a parent's id is below its children's
enum class ThreadId : std::uint32_t { Unknown = 0 };

template <class Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

enum class FrameKind : std::uint8_t {
  Java,
  Native,
  Kernel,
  Marker,  // the profiler's own note, brackets kept: [GC_active], [unknown_Java]
};

struct Frame {
  // One spelling for every format: `java.util.HashMap.put`, `Foo$$Lambda.apply`. Dots, and no module, class
  // loader, signature, `_[j]` or per-JVM lambda number.
  NameId function = NameId::None;
  NameId file = NameId::None;
  std::uint32_t line = 0;  // 0 if unknown
  FrameKind kind = FrameKind::Java;

  bool operator==(const Frame&) const = default;
};

struct Thread {
  NameId name = NameId::None;
  // jstack's nid, async-profiler's tid, top's PID; 0 if unknown. It repeats across JVMs.
  std::uint64_t os_id = 0;

  bool operator==(const Thread&) const = default;
};

class Symbols {
 public:
  Symbols();
  Symbols(Symbols&&) noexcept;
  Symbols& operator=(Symbols&&) noexcept;
  ~Symbols();

  // Bytes that are not UTF-8 become U+FFFD.
  NameId intern(std::string_view name);
  // Makes `intern` faster for a name that is about to come.
  void prefetch(std::string_view name) const;
  FrameId intern(const Frame& frame);
  ThreadId intern(const Thread& thread);
  // The stack in which `caller` calls `frame`.
  StackId push(StackId caller, FrameId frame);
  // Many whole stacks, far faster than one by one. Each has the next `sizes[i]` frames, outermost first.
  std::vector<StackId> push_all(std::span<const FrameId> frames, std::span<const std::uint32_t> sizes);

  // Valid UTF-8, alive as long as this table.
  std::string_view name(NameId id) const { return names_[index_of(id)]; }
  const Frame& frame(FrameId id) const { return frames_[index_of(id)]; }
  const Thread& thread(ThreadId id) const { return threads_[index_of(id)]; }
  StackId caller(StackId id) const { return calls_[index_of(id)].caller; }
  FrameId leaf(StackId id) const { return calls_[index_of(id)].frame; }
  // Makes `caller` and `leaf` faster for a stack that is about to be looked at.
  void prefetch(StackId id) const { __builtin_prefetch(&calls_[index_of(id)]); }
  // Replaces `frames` with the stack's frames, outermost first.
  void unwind(StackId id, std::vector<FrameId>& frames) const;

  // Ids are dense: each is below its count.
  std::size_t name_count() const { return names_.size(); }
  std::size_t frame_count() const { return frames_.size(); }
  std::size_t stack_count() const { return calls_.size(); }
  std::size_t thread_count() const { return threads_.size(); }

 private:
  struct Call {
    StackId caller = StackId::Empty;
    FrameId frame{};
  };
  struct Index;  // from values back to ids

  bool is_next_in_line(StackId caller, FrameId frame) const;

  std::vector<std::string_view> names_;
  std::vector<Frame> frames_;
  std::vector<Thread> threads_;
  std::vector<Call> calls_;
  std::unique_ptr<Index> index_;
};

}  // namespace tmprof
