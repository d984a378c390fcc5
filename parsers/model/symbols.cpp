#include "parsers/model/symbols.h"

#include <algorithm>
#include <optional>

#include "parsers/model/hashing.h"
#include "parsers/model/id_index.h"
#include "parsers/model/pair_table.h"
#include "parsers/model/text_arena.h"
#include "parsers/model/utf8.h"

namespace tmprof {

struct Symbols::Index {
  TextArena text;
  IdIndex names, frames, threads;
  // Most functions have one frame, which is found without hashing.
  std::vector<std::optional<FrameId>> first_frames;  // by NameId
  PairTable<StackId, FrameId> forks;
};

Symbols::Symbols() : calls_(1), index_(std::make_unique<Index>()) {
  intern(std::string_view{});
  intern(Thread{});
}

Symbols::Symbols(Symbols&&) noexcept = default;
Symbols& Symbols::operator=(Symbols&&) noexcept = default;
Symbols::~Symbols() = default;

NameId Symbols::intern(std::string_view name) {
  if (!is_utf8(name)) return intern(std::string_view(valid_utf8(name)));
  return static_cast<NameId>(index_->names.find_or_add(
      TextHash{}(name), [&](std::uint32_t id) { return names_[id] == name; },
      [&] {
        names_.push_back(index_->text.keep(name));
        return names_.size() - 1;
      }));
}

void Symbols::prefetch(std::string_view name) const { index_->names.prefetch(TextHash{}(name)); }

FrameId Symbols::intern(const Frame& frame) {
  index_->first_frames.resize(names_.size());
  std::optional<FrameId>& first = index_->first_frames[index_of(frame.function)];
  if (!first) {
    frames_.push_back(frame);
    first = static_cast<FrameId>(frames_.size() - 1);
  }
  if (frames_[index_of(*first)] == frame) return *first;
  return FrameId{
      index_->frames.place_of(frame, hash_pair(hash_pair(frame.function, frame.file), frame.line), frames_)};
}

ThreadId Symbols::intern(const Thread& thread) {
  return ThreadId{index_->threads.place_of(thread, hash_pair(thread.name, thread.os_id), threads_)};
}

// Most stacks have one callee, added right after them. That one is found by its place, so only forks are in
// the table, and a path without forks is read from memory in order.
bool Symbols::is_next_in_line(StackId caller, FrameId frame) const {
  const std::size_t next = index_of(caller) + 1;
  return next == calls_.size() || (calls_[next].caller == caller && calls_[next].frame == frame);
}

StackId Symbols::push(StackId caller, FrameId frame) {
  // Room comes first, so that running out of memory cannot leave the table ahead of the list.
  if (calls_.size() == calls_.capacity()) calls_.reserve(2 * calls_.size());
  const std::size_t id = is_next_in_line(caller, frame)
                             ? index_of(caller) + 1
                             : index_->forks.find_or_add(caller, frame, calls_.size());
  if (id == calls_.size()) calls_.push_back({caller, frame});
  return static_cast<StackId>(id);
}

// Each step down one stack must wait for the last, so the stacks take turns, from fork to fork: by the time
// that one's turn comes again, its next entry has arrived from memory.
std::vector<StackId> Symbols::push_all(std::span<const FrameId> frames,
                                       std::span<const std::uint32_t> sizes) {
  struct Walk {
    const FrameId *next, *end;
    StackId* stack;
  };
  std::vector<StackId> stacks(sizes.size(), StackId::Empty);
  std::vector<Walk> walks;
  const FrameId* start = frames.data();
  for (std::size_t i = 0; i < sizes.size(); start += sizes[i++]) {
    if (sizes[i] > 0) walks.push_back({start, start + sizes[i], &stacks[i]});
  }
  while (!walks.empty()) {
    for (auto& [next, end, stack] : walks) {
      do {
        *stack = push(*stack, *next++);
      } while (next != end && index_of(*stack) + 1 == calls_.size());  // a new path is added in one piece
      __builtin_prefetch(&calls_[index_of(*stack)] + 1);
    }
    for (auto& [next, end, stack] : walks) {
      std::size_t at = index_of(*stack);
      for (; next != end && at + 1 < calls_.size() && is_next_in_line(static_cast<StackId>(at), *next);
           ++next)
        ++at;
      *stack = static_cast<StackId>(at);
      if (next != end) index_->forks.prefetch(*stack, *next);
    }
    std::erase_if(walks, [](const Walk& walk) { return walk.next == walk.end; });
  }
  return stacks;
}

void Symbols::unwind(StackId id, std::vector<FrameId>& frames) const {
  frames.clear();
  for (; id != StackId::Empty; id = caller(id)) frames.push_back(leaf(id));
  std::reverse(frames.begin(), frames.end());
}

}  // namespace tmprof
