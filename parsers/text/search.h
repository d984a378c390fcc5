// Finds words in lines, sixteen places at a time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "parsers/model/byte_search.h"

namespace tmprof::scan {

// As `text.find(part)`, which stops at every byte like the part's first. From the first such byte on, this
// one stops only where the last fits too.
inline std::size_t search(std::string_view text, std::string_view part) {
  if (part.size() < 2) return text.find(part);
  const std::size_t first = text.find(part.front());
  if (first == std::string_view::npos || text.size() - first < part.size() - 1 + sizeof(ByteVector))
    return text.find(part, first);
  const auto are_at = [&](std::size_t at, unsigned char c) { return load_bytes(text.data() + at) == c; };
  const std::size_t last = text.size() - (part.size() - 1) - sizeof(ByteVector);
  for (std::size_t at = first;; at = std::min(at + sizeof(ByteVector), last)) {
    unsigned fits = bits_of(are_at(at, part.front()) & are_at(at + part.size() - 1, part.back()));
    for (; fits != 0; fits &= fits - 1) {
      const std::size_t start = at + std::countr_zero(fits);
      if (std::memcmp(text.data() + start, part.data(), part.size()) == 0) return start;
    }
    if (at == last) return std::string_view::npos;
  }
}

inline std::size_t search(std::string_view text, char c) { return text.find(c); }

}  // namespace tmprof::scan
