#include "parsers/text/search.h"

#include <algorithm>
#include <random>
#include <string>

#include "parsers/text/split.h"
#include "tests/support/catch.h"

namespace tmprof {
namespace {

std::string random_text(std::mt19937& chance, std::size_t longest, std::string_view alphabet) {
  std::string text(chance() % longest, 'a');
  for (char& c : text) c = alphabet[chance() % alphabet.size()];
  return text;
}

TEST_CASE("search finds what the standard library finds") {
  std::mt19937 chance(1);
  for (int i = 0; i < 5000; ++i) {
    const std::string text = random_text(chance, 90, "ab\xff"), part = random_text(chance, 7, "ab\xff");
    REQUIRE(scan::search(text, part) == text.find(part));
  }
}

TEST_CASE("a byte is found, and text is split at it, wherever it stands among the vectors") {
  std::mt19937 chance(2);
  const std::string alphabet = std::string(40, 'a') + ";\xff";
  for (int i = 0; i < 3000; ++i) {
    const std::string text = random_text(chance, 200, alphabet);
    REQUIRE(count_until(text, [](auto c) { return c == ';' || c >= 0x80; }) ==
            std::min(text.find_first_of(";\xff"), text.size()));
    std::string joined;
    std::ptrdiff_t pieces = 0;
    scan::for_each_piece(text, ';', [&](std::string_view piece) {
      joined.append(piece).append(";");
      ++pieces;
    });
    REQUIRE(joined == text + ";");
    REQUIRE(pieces == std::ranges::count(text, ';') + 1);
  }
}

}  // namespace
}  // namespace tmprof
