#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>

#include "parsers/model/byte_search.h"

namespace tmprof::jfr {

// The recording contradicts itself. What was read before stays good.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Reads JFR's numbers from a stretch of bytes, and throws Damage at its end.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view bytes(std::uint64_t size) {
    if (size > rest_.size()) overrun();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint8_t byte() { return static_cast<std::uint8_t>(bytes(1).front()); }

  std::uint64_t big_endian(std::size_t size) {
    std::uint64_t value = 0;
    for (const char c : bytes(size)) value = value << 8U | static_cast<std::uint8_t>(c);
    return value;
  }

  // Seven bits to a byte, lowest first; a ninth byte has eight.
  [[gnu::always_inline]] std::uint64_t varint() {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t word = UINT64_MAX;
    if (rest_.size() >= sizeof word) std::memcpy(&word, rest_.data(), sizeof word);
    const std::uint64_t ends = ~word & 0x8080808080808080U;
    if (ends == 0) return small_varint();
    rest_.remove_prefix(std::countr_zero(ends) / 8 + 1);
    // Closes the gaps between the groups of bits, with no branch that a number's length would mislead.
    word &= ends ^ (ends - 1);
    word = (word & 0x007F007F007F007FU) | (word & 0x7F007F007F007F00U) >> 1U;
    word = (word & 0x00003FFF00003FFFU) | (word & 0x3FFF00003FFF0000U) >> 2U;
    return (word & 0x000000000FFFFFFFU) | (word & 0x0FFFFFFF00000000U) >> 4U;
  }

  // The same, and sooner for a number that is mostly below 128.
  [[gnu::always_inline]] std::uint64_t small_varint() {
    constexpr std::size_t kLongest = 9;
    const std::size_t size = std::min(rest_.size(), kLongest);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const std::uint64_t part = static_cast<std::uint8_t>(rest_[i]);
      if (part < 0x80 || i == kLongest - 1) {
        rest_.remove_prefix(i + 1);
        return value | part << (7 * i);
      }
      value |= (part & 0x7FU) << (7 * i);
    }
    overrun();
  }

  // Counts the bytes that end a number, 64 at a time, up to any that could be a ninth.
  void skip_varints(std::uint64_t count) {
    constexpr std::uint64_t kFewest = 8;
    while (count >= kFewest && rest_.size() >= 64) {
      const std::uint64_t go_on = test_64_bytes(rest_.data(), [](auto c) { return c >= 0x80; });
      std::uint64_t runs = go_on;  // where eight such bytes begin
      for (const unsigned shift : {1U, 2U, 4U}) runs &= runs >> shift;
      std::uint64_t ends = ~go_on & ~runs & (runs - 1);
      if (ends == 0) break;
      std::uint64_t last = 0;
      for (; ends != 0 && count > 0; --count, ends &= ends - 1) last = ends;
      rest_.remove_prefix(std::countr_zero(last) + 1);
    }
    for (; count > 0; --count) varint();
  }

  // The number of items that follow, each of at least one byte.
  std::uint64_t count() {
    const std::uint64_t items = varint();
    if (items > rest_.size()) throw Damage("a count is larger than its record");
    return items;
  }

  [[noreturn, gnu::cold]] static void overrun() {
    throw Damage("a value reaches past the end of its record");
  }

 private:
  std::string_view rest_;
};

constexpr std::uint64_t kMetadataEvent = 0, kCheckpointEvent = 1;

struct Event {
  std::uint64_t type;
  Cursor body;
  std::string_view whole;
};

// An event's size counts the bytes that state it.
[[gnu::always_inline]] inline Event take_event(std::string_view& events) {
  Cursor cursor(events);
  const std::uint64_t size = cursor.small_varint(), stating = events.size() - cursor.rest().size();
  if (size <= stating) throw Damage("an event has no size");
  Cursor body(cursor.bytes(size - stating));
  const std::uint64_t type = body.small_varint();
  const std::string_view whole(events.data(), size);
  events = cursor.rest();
  return {type, body, whole};
}

}  // namespace tmprof::jfr
