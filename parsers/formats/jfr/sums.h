#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "parsers/model/id_index.h"

namespace tmprof::jfr {

struct Sum {
  std::uint64_t count = 0;
  double amount = 0;  // milliseconds or bytes

  Sum& operator+=(const Sum& other) {
    count += other.count;
    amount += other.amount;
    return *this;
  }
};

// Sums by a key that has `hash()`, in the order in which the keys first came.
template <class Key>
class Sums {
 public:
  using Entries = std::vector<std::pair<Key, Sum>>;

  void add(const Key& key, const Sum& sum) {
    for (; indexed_ < entries_.size(); ++indexed_)
      place_of(entries_[indexed_].first, [this] { return indexed_; });
    const std::uint32_t place = place_of(key, [&] {
      entries_.emplace_back(key, Sum{});
      return indexed_++;
    });
    entries_[place].second += sum;
  }

  // For entries that are known to share few keys with those before, which are never added to again.
  void start_afresh(const Entries& distinct) {
    indexed_ = entries_.size();
    index_ = {};
    entries_.insert(entries_.end(), distinct.begin(), distinct.end());
  }

  void reserve(std::size_t count) {
    entries_.reserve(count);
    index_.reserve(count);
  }
  const Entries& entries() const { return entries_; }
  Entries take() { return std::exchange(*this, {}).entries_; }

 private:
  template <class Add>
  std::uint32_t place_of(const Key& key, Add add) {
    return index_.find_or_add(
        key.hash(), [&](std::uint32_t place) { return entries_[place].first == key; }, add);
  }

  Entries entries_;
  IdIndex index_;
  std::size_t indexed_ = 0;  // later entries enter the index when a key is next looked up
};

}  // namespace tmprof::jfr
