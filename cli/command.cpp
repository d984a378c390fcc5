#include "cli/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace tmprof {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < least || value > most) {
    throw UsageError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
  }
  return value;
}

std::string parse_choice(std::string_view text, const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, text) != choices.end()) return std::string(text);
  const std::string guess = closest_match(text, choices);
  throw UsageError(fmt::format("'{}' is not one of {}.{}", text, fmt::join(choices, ", "),
                               guess.empty() ? "" : fmt::format(" Did you mean {}?", guess)));
}

std::string closest_match(std::string_view typed, const std::vector<std::string>& choices) {
  std::string best;
  std::size_t best_distance = typed.size() < 4 ? 2 : 3;
  for (const std::string& choice : choices) {
    const bool abbreviated = typed.size() >= 4 && choice.starts_with(typed);
    const std::size_t distance = abbreviated ? 1 : edit_distance(typed, choice);
    if (distance < best_distance) {
      best = choice;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace tmprof
