#pragma once

#include <algorithm>
#include <vector>

#include "parsers/model/hashing.h"
#include "parsers/model/id_index.h"

namespace tmprof {

// Sums weights by key. Ties go to the key that came first, so neither hash order nor ids reach the output.
template <class Key, class Hash = std::hash<Key>>
class Ranking {
 public:
  struct Entry {
    Key key{};
    double weight = 0;
  };

  void add(const Key& key, double weight = 1) {
    const std::uint32_t place = index_.find_or_add(hash_of(key), has_key(key), [&] {
      entries_.push_back({key, 0});
      return entries_.size() - 1;
    });
    entries_[place].weight += weight;
    total_ += weight;
  }

  bool empty() const { return entries_.empty(); }
  double total() const { return total_; }
  double weight_of(const Key& key) const {
    const auto place = index_.find(hash_of(key), has_key(key));
    return place ? entries_[*place].weight : 0;
  }
  double share_of(const Key& key) const { return total_ > 0 ? weight_of(key) / total_ : 0; }

  // The heaviest entry; a default key of no weight if there is none.
  Entry top() const { return empty() ? Entry{} : *std::ranges::max_element(entries_, {}, &Entry::weight); }

  // Heaviest first.
  std::vector<Entry> sorted() const {
    std::vector<Entry> entries = entries_;
    std::stable_sort(entries.begin(), entries.end(),
                     [](const Entry& a, const Entry& b) { return a.weight > b.weight; });
    return entries;
  }

 private:
  // The standard hash of a pointer or an id is its value.
  static std::size_t hash_of(const Key& key) { return hash_pair(Hash{}(key), 0); }
  auto has_key(const Key& key) const {
    return [this, &key](std::uint32_t place) { return entries_[place].key == key; };
  }

  IdIndex index_;
  std::vector<Entry> entries_;
  double total_ = 0;
};

}  // namespace tmprof
