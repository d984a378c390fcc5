#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace tmprof {

// Finds items by their hashes in a list that the caller keeps. A map would hold each key again, and so fit
// the processor's cache far less well.
class IdIndex {
 public:
  void prefetch(std::size_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  // The id of the item for which `is_it(id)` holds.
  template <class IsIt>
  [[gnu::always_inline]] std::optional<std::uint32_t> find(std::size_t hash, IsIt is_it) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t at = hash & mask; slots_[at].hash != 0; at = (at + 1) & mask) {
      if (slots_[at].hash == kept_of(hash) && is_it(slots_[at].id)) return slots_[at].id;
    }
    return std::nullopt;
  }

  void add(std::size_t hash, std::uint32_t id) {
    reserve(size_ + 1);
    place({kept_of(hash), id});
    ++size_;
  }

  // If there is no such item, `make()` adds it to the list and gives its id.
  template <class IsIt, class Make>
  std::uint32_t find_or_add(std::size_t hash, IsIt is_it, Make make) {
    if (const auto id = find(hash, is_it)) return *id;
    const auto id = static_cast<std::uint32_t>(make());
    add(hash, id);
    return id;
  }

  // The same where the item is its own key.
  template <class Item>
  std::uint32_t place_of(const Item& item, std::size_t hash, std::vector<Item>& items) {
    return find_or_add(
        hash, [&](std::uint32_t id) { return items[id] == item; },
        [&] {
          items.push_back(item);
          return items.size() - 1;
        });
  }

  void reserve(std::size_t count) {
    if (2 * count > slots_.size()) grow(2 * count);
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;  // 0 in a free slot
    std::uint32_t id = 0;
  };

  static std::uint32_t kept_of(std::size_t hash) { return hash | 1U << 31U; }

  [[gnu::noinline]] void grow(std::size_t slots) {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(std::bit_ceil(slots)))) {
      if (slot.hash != 0) place(slot);
    }
  }

  void place(Slot slot) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = slot.hash & mask;
    while (slots_[at].hash != 0) at = (at + 1) & mask;
    slots_[at] = slot;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t size_ = 0;
};

}  // namespace tmprof
