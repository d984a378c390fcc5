#include "parsers/model/id_index.h"

#include <vector>

#include "tests/support/catch.h"

namespace tmprof::id_index_test {

TEST_CASE("an index tells apart items whose hashes are equal, or zero, as it grows") {
  IdIndex index;
  std::vector<std::uint32_t> items;
  for (int lap = 0; lap < 2; ++lap) {
    for (std::uint32_t item = 0; item < 1000; ++item) REQUIRE(index.place_of(item, item / 3, items) == item);
  }
  CHECK(items.size() == 1000);
  CHECK_FALSE(index.find(0, [&](std::uint32_t id) { return items[id] == 1000; }));
}

}  // namespace tmprof::id_index_test
