#include "parsers/model/parallel.h"

#include <sched.h>

#include <atomic>
#include <numeric>
#include <stdexcept>

#include "tests/support/catch.h"

namespace tmprof::parallel_test {

TEST_CASE("results arrive in order, and a failure stops the work") {
  std::vector<std::size_t> expected(20'000), taken;
  std::iota(expected.begin(), expected.end(), 0);
  const auto take = [&](std::size_t result) { taken.push_back(result); };
  const auto ignore = [](std::size_t) {};
  run_in_order(
      expected.size(), 4, [](std::size_t i) { return i; }, take, ignore);
  CHECK(taken == expected);

  std::atomic<std::size_t> calls = 0;
  const auto fail_early = [&](std::size_t i) {
    ++calls;
    if (i == 3) throw std::runtime_error("the disk is full");
    return i;
  };
  CHECK_THROWS_WITH(run_in_order(expected.size(), 4, fail_early, take, ignore), "the disk is full");
  CHECK(calls < expected.size());
}

TEST_CASE("a thread that starts on another core may then run on every core") {
  cpu_set_t own, its;
  REQUIRE(sched_getaffinity(0, sizeof own, &own) == 0);
  CPU_ZERO(&its);
  start_on_another_core([&] { sched_getaffinity(0, sizeof its, &its); }).join();
  CHECK(CPU_EQUAL(&own, &its));
}

TEST_CASE("slices cover each index once, however the count divides") {
  for (const std::size_t count : {0, 1, 4095, 4096, 4097, 20'000}) {
    std::vector<int> visits(count);
    for_each_index_in_slices(count, 3, [&](std::size_t i) { ++visits.at(i); });
    CHECK(visits == std::vector<int>(count, 1));
  }
}

TEST_CASE("pieces of work side by side all end before the caller goes on, and a failure reaches it") {
  int first = 0, second = 0;
  side_by_side(4, {[&] { first = 1; }, [&] { second = 2; }});
  CHECK(first == 1);
  CHECK(second == 2);
  CHECK_THROWS_AS(side_by_side(4, {[] {}, [] { throw std::bad_alloc(); }}), std::bad_alloc);
}

}  // namespace tmprof::parallel_test
