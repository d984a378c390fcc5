#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "parsers/model/hashing.h"

namespace tmprof {

// Numbers for pairs of ids. A large table's time goes in waiting for memory, so this one can be told ahead of
// time what it will be asked, which the libraries' tables cannot.
template <class A, class B>
class PairTable {
 public:
  void prefetch(A a, B b) const { __builtin_prefetch(&slots_[home(a, b)]); }

  // The pair's number; a new pair gets `unused`, which must not be 0.
  std::uint32_t find_or_add(A a, B b, std::uint32_t unused) {
    Slot* slot = &find(a, b);
    if (slot->number != 0) return slot->number;
    if (4 * (size_ + 1) > 3 * slots_.size()) {
      grow();
      slot = &find(a, b);
    }
    ++size_;
    *slot = {a, b, unused};
    return unused;
  }

 private:
  struct Slot {
    A a{};
    B b{};
    std::uint32_t number = 0;  // 0 in a free slot
  };

  std::size_t home(A a, B b) const { return hash_pair(a, b) & mask_; }

  Slot& find(A a, B b) {
    std::size_t at = home(a, b);
    while (slots_[at].number != 0 && (slots_[at].a != a || slots_[at].b != b)) at = (at + 1) & mask_;
    return slots_[at];
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    mask_ = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (slot.number != 0) find(slot.a, slot.b) = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  std::size_t mask_ = slots_.size() - 1, size_ = 0;
};

}  // namespace tmprof
