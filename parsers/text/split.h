#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "parsers/model/byte_search.h"

namespace tmprof::scan {

// Calls `use` with each piece of `text` between separators, empty ones too. Where pieces are as short as
// frames, looking at 64 bytes at once is several times faster than a search for each.
template <class Use>
void for_each_piece(std::string_view text, unsigned char separator, Use use) {
  const auto is_separator = [separator](auto c) { return c == separator; };
  std::size_t start = 0;
  const auto end_piece = [&](std::size_t end) {
    use(std::string_view(text.data() + start, end - start));
    start = end + 1;
  };
  if (text.size() < 64) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (is_separator(static_cast<unsigned char>(text[at]))) end_piece(at);
    }
  } else {
    for (std::size_t at = 0; at < text.size(); at += 64) {
      const std::size_t from = std::min(at, text.size() - 64);  // the last 64 overlap those before
      std::uint64_t found = test_64_bytes(text.data() + from, is_separator) >> (at - from);
      for (; found != 0; found &= found - 1) end_piece(at + std::countr_zero(found));
    }
  }
  end_piece(text.size());
}

}  // namespace tmprof::scan
