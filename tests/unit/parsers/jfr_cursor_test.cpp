#include <random>
#include <string>
#include <vector>

#include "parsers/formats/jfr/cursor.h"
#include "tests/support/catch.h"

namespace tmprof::jfr_cursor_test {

std::string encoded(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80 && bytes.size() < 8; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

TEST_CASE("JFR's numbers of every length are read and skipped alike") {
  std::mt19937_64 chance(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<std::uint64_t> numbers(chance() % 120);
    std::string bytes;
    const std::uint64_t fewest_zeros = round % 2 == 0 ? 0 : 20;  // with and without ninth bytes
    for (std::uint64_t& number : numbers) {
      number = chance();
      number >>= fewest_zeros + chance() % (64 - fewest_zeros);
      bytes += encoded(number);
    }
    jfr::Cursor reading(bytes), skipping(bytes);
    const std::size_t skipped = chance() % (numbers.size() + 1);
    skipping.skip_varints(skipped);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (i == skipped) REQUIRE(skipping.rest() == reading.rest());
      REQUIRE(reading.varint() == numbers[i]);
    }
    REQUIRE(reading.rest().empty());
    REQUIRE_THROWS_AS(jfr::Cursor(bytes).skip_varints(numbers.size() + 1), jfr::Damage);
  }
}

}  // namespace tmprof::jfr_cursor_test
