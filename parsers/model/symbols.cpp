#include "parsers/model/symbols.h"

#include <tsl/robin_map.h>
#include <utf8.h>

#include <algorithm>

#include "parsers/model/hashing.h"
#include "parsers/model/text_arena.h"
#include "parsers/model/utf8.h"

namespace tmprof {
namespace {

// The id of `value`, which is added to `values` if it is new.
template <class Value, class Map>
auto find_or_add(const Value& value, std::vector<Value>& values, Map& ids) {
  if (const auto known = ids.find(value); known != ids.end()) return known->second;
  const auto id = static_cast<typename Map::mapped_type>(values.size());
  values.push_back(value);
  ids.emplace(value, id);
  return id;
}

}  // namespace

struct Symbols::Index {
  struct Hash {
    std::size_t operator()(const Frame& f) const { return hash_pair(hash_pair(f.function, f.file), f.line); }
    std::size_t operator()(const Thread& t) const { return hash_pair(t.name, t.os_id); }
    std::size_t operator()(const Call& c) const { return hash_pair(c.caller, c.frame); }
  };

  TextArena text;
  tsl::robin_map<std::string_view, NameId, TextHash, std::equal_to<>,
                 std::allocator<std::pair<std::string_view, NameId>>, /*StoreHash=*/true>
      names;
  tsl::robin_map<Frame, FrameId, Hash> frames;
  tsl::robin_map<Thread, ThreadId, Hash> threads;
  // Most stacks are continued in one way only, which needs no hashing and lies next to them in memory.
  std::vector<StackId> first_callees{StackId::Empty};
  tsl::robin_map<Call, StackId, Hash> other_calls;
};

Symbols::Symbols() : calls_(1), index_(std::make_unique<Index>()) {
  index_->other_calls.max_load_factor(0.75F);  // by far the largest table
  intern(std::string_view{});
  intern(Thread{});
}

Symbols::Symbols(Symbols&&) noexcept = default;
Symbols& Symbols::operator=(Symbols&&) noexcept = default;
Symbols::~Symbols() = default;

NameId Symbols::intern(std::string_view name) {
  if (const auto known = index_->names.find(name); known != index_->names.end()) return known->second;
  const std::string_view kept = utf8::is_valid(name.begin(), name.end())
                                    ? index_->text.keep(name)
                                    : index_->text.keep(valid_utf8(name));
  return find_or_add(kept, names_, index_->names);
}

FrameId Symbols::intern(const Frame& frame) { return find_or_add(frame, frames_, index_->frames); }

ThreadId Symbols::intern(const Thread& thread) { return find_or_add(thread, threads_, index_->threads); }

StackId Symbols::push(StackId caller, FrameId frame) {
  std::vector<StackId>& first_callees = index_->first_callees;
  const StackId first = first_callees[index_of(caller)];
  if (first != StackId::Empty && leaf(first) == frame) return first;
  if (first_callees.size() == calls_.size()) first_callees.push_back(StackId::Empty);  // for the next new stack
  if (first != StackId::Empty) return find_or_add(Call{caller, frame}, calls_, index_->other_calls);
  calls_.push_back({caller, frame});
  return first_callees[index_of(caller)] = static_cast<StackId>(calls_.size() - 1);
}

void Symbols::unwind(StackId id, std::vector<FrameId>& frames) const {
  frames.clear();
  for (; id != StackId::Empty; id = caller(id)) frames.push_back(leaf(id));
  std::reverse(frames.begin(), frames.end());
}

}  // namespace tmprof
