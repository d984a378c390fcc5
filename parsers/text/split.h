#pragma once

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include <bit>
#include <cstdint>
#include <string_view>

namespace tmprof::scan {

// Calls `use` with each piece of `text` between separators, empty ones too. Where pieces are as short as
// frames, looking at 64 bytes at once is several times faster than a search for each.
template <class Use>
void for_each_piece(std::string_view text, char separator, Use use) {
  std::size_t start = 0, scanned = 0;
  const auto end_piece = [&](std::size_t end) {
    use(std::string_view(text.data() + start, end - start));
    start = end + 1;
  };
#if defined(__SSE2__)
  for (const __m128i wanted = _mm_set1_epi8(separator); scanned + 64 <= text.size(); scanned += 64) {
    std::uint64_t found = 0;  // a bit for each byte
#pragma GCC unroll 4
    for (unsigned i = 0; i < 64; i += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + scanned + i));
      found |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, wanted))) << i;
    }
    for (; found != 0; found &= found - 1) end_piece(scanned + std::countr_zero(found));
  }
#endif
  for (auto end = text.find(separator, scanned); end != std::string_view::npos;
       end = text.find(separator, start)) {
    end_piece(end);
  }
  end_piece(text.size());
}

}  // namespace tmprof::scan
