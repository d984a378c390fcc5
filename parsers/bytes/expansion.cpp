#include "parsers/bytes/expansion.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tmprof {
namespace {

constexpr std::uint64_t kLeastFreeExpansion = 256 * limits::kKiB;

// The lines are counted in a part of the bytes, since this is on the one thread that unpacks.
std::uint64_t cost_of(const char* bytes, std::size_t size) {
  constexpr std::size_t kPart = 16;
  std::uint64_t lines = 0;
  const std::string_view part(bytes, size / kPart);
  for (std::size_t at = part.find('\n'); at != std::string_view::npos; at = part.find('\n', at + 1)) ++lines;
  return std::max<std::uint64_t>(size, kPart * limits::kLineCost * lines);
}

}  // namespace

ExpansionBudget::~ExpansionBudget() {
  if (has_turn_) guard_.turn.release();
}

ByteSource ExpansionBudget::watch(ByteSource source, int depth) {
  return [this, depth, source = std::move(source)](char* buffer, std::size_t size) {
    const std::size_t count = source(buffer, size);
    yielded_.at(depth) += cost_of(buffer, count);
    check(depth);
    return count;
  };
}

void ExpansionBudget::count_member(int depth) {
  yielded_.at(depth) += limits::kMemberCost;
  check(depth);
}

void ExpansionBudget::check(int depth) {
  // Among many bombs, a file may still unpack as far as an ordinary log does.
  constexpr std::uint64_t kLeastRatio = 20;
  const unsigned bombs = guard_.bombs;
  const std::uint64_t ratio = bombs < kMostBombs
                                  ? limits::kExpansionRatio
                                  : std::max(limits::kExpansionRatio / (bombs + 1), kLeastRatio);
  const std::uint64_t earned = kLeastFreeExpansion + ratio * file_.position();
  if (yielded_.at(depth) <= earned) return;
  if (!std::exchange(has_turn_, true)) guard_.turn.acquire();
  constexpr unsigned kHalvingsPerBomb = 3, kMostHalvings = 30;
  const std::uint64_t free =
      limits::kFreeExpansion >> std::min(kHalvingsPerBomb * guard_.bombs, kMostHalvings);
  if (yielded_.at(depth) <= earned + free) return;
  ++guard_.bombs;
  // The archive's other members deserve their chance.
  if (++bombs_ < kMostBombs) yielded_.fill(0);
  throw LimitError(fmt::format(
      "it unpacks to more than {} times its size, as a decompression bomb does; the rest is not read",
      ratio));
}

}  // namespace tmprof
