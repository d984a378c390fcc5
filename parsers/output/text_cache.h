#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "parsers/model/hashing.h"
#include "parsers/model/limits.h"

namespace tmprof {

// Ids by the text that they were made from; `make(text)` is called for text that it does not know. It starts
// afresh when it grows large. It is laid out by hand so that many lookups can wait for memory together.
template <class Id>
class TextCache {
 public:
  template <class Make>
  Id get(std::string_view text, Make make) {
    const std::uint32_t hash = hash_of(text);
    if (const Slot* slot = find(text, hash)) return slot->id;
    const Id id = make(text);
    add(text, hash, id);
    return id;
  }

  // Appends the id of each text. `make_all(texts)` gives the ids of those that it does not know.
  template <class MakeAll>
  void get_all(std::span<const std::string_view> texts, std::vector<Id>& ids, MakeAll make_all) {
    hashes_.resize(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      hashes_[i] = hash_of(texts[i]);
      __builtin_prefetch(&slots_[hashes_[i] & mask_]);
    }
    for (const std::uint32_t hash : hashes_) {
      const Slot& slot = slots_[hash & mask_];
      __builtin_prefetch(bytes_.data() + slot.start);
      __builtin_prefetch(bytes_.data() + slot.start + slot.size);
    }
    const std::size_t first = ids.size();
    ids.resize(first + texts.size());
    std::vector<std::size_t> places;
    std::vector<std::string_view> unknown;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (const Slot* slot = find(texts[i], hashes_[i])) {
        ids[first + i] = slot->id;
      } else {
        places.push_back(first + i);
        unknown.push_back(texts[i]);
      }
    }
    if (unknown.empty()) return;
    const std::vector<Id> made = make_all(unknown);
    for (std::size_t i = 0; i < unknown.size(); ++i)
      ids[places[i]] = get(unknown[i], [&](std::string_view) { return made[i]; });
  }

 private:
  static constexpr std::size_t kMaxBytes = 8 * limits::kMiB, kMaxEntries = 65'000;

  struct Slot {
    std::uint32_t hash = 0;             // 0 in a free slot
    std::uint32_t start = 0, size = 0;  // in `bytes_`
    Id id{};
  };

  static std::uint32_t hash_of(std::string_view text) { return TextHash{}(text) | 1U << 31U; }

  [[gnu::always_inline]] const Slot* find(std::string_view text, std::uint32_t hash) const {
    for (std::size_t at = hash & mask_; slots_[at].hash != 0; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      if (slot.hash == hash && text == std::string_view(bytes_.data() + slot.start, slot.size)) return &slot;
    }
    return nullptr;
  }

  void add(std::string_view text, std::uint32_t hash, Id id) {
    if (bytes_.size() > kMaxBytes || size_ > kMaxEntries) {
      slots_.assign(slots_.size(), {});
      bytes_.clear();
      size_ = 0;
    }
    if (2 * size_ >= slots_.size()) {
      const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
      mask_ = slots_.size() - 1;
      for (const Slot& slot : old) {
        if (slot.hash != 0) place(slot);
      }
    }
    bytes_.append(text);
    place({hash, static_cast<std::uint32_t>(bytes_.size() - text.size()),
           static_cast<std::uint32_t>(text.size()), id});
    ++size_;
  }

  void place(const Slot& slot) {
    std::size_t at = slot.hash & mask_;
    while (slots_[at].hash != 0) at = (at + 1) & mask_;
    slots_[at] = slot;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  std::size_t mask_ = slots_.size() - 1, size_ = 0;
  std::string bytes_;
  std::vector<std::uint32_t> hashes_;  // kept for its room
};

}  // namespace tmprof
