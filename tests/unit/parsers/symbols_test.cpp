#include "parsers/model/symbols.h"

#include <map>
#include <random>

#include "tests/support/catch.h"

using namespace tmprof;

TEST_CASE("Equal stacks get one id and others their own, whether pushed together or frame by frame") {
  std::mt19937 random(GENERATE(1, 2, 3));
  Symbols symbols;
  std::map<std::vector<FrameId>, StackId> seen{{{}, StackId::Empty}};
  for (int round = 0; round < 40; ++round) {
    std::vector<std::vector<FrameId>> paths(1 + random() % 20);
    std::vector<FrameId> all;
    std::vector<std::uint32_t> sizes;
    for (std::vector<FrameId>& path : paths) {
      path.resize(random() % 12);
      for (FrameId& frame : path) frame = static_cast<FrameId>(random() % 5 / 2);
      all.insert(all.end(), path.begin(), path.end());
      sizes.push_back(path.size());
    }
    const std::vector<StackId> stacks = symbols.push_all(all, sizes);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      std::vector<FrameId> prefix;
      StackId stack = StackId::Empty;
      for (const FrameId frame : paths[i]) {
        prefix.push_back(frame);
        stack = symbols.push(stack, frame);
        REQUIRE(seen.try_emplace(prefix, stack).first->second == stack);
      }
      REQUIRE(stack == stacks[i]);
      symbols.unwind(stack, prefix);
      REQUIRE(prefix == paths[i]);
    }
  }
  CHECK(symbols.stack_count() == seen.size());
}
