#include "analyzer/rules/pattern_index.h"

#include <algorithm>
#include <array>

namespace tmprof {
namespace {

std::string_view first_part(std::string_view text) {
  const auto end =
      std::ranges::find_if(text, [](char c) { return c == '.' || c == '$' || c == ':' || c == '('; });
  return {text.begin(), end};
}

bool starts_with_pattern(std::string_view text, std::string_view pattern) {
  return text.starts_with(pattern) ||
         (pattern.ends_with('(') && text == pattern.substr(0, pattern.size() - 1));
}

bool is_relocation(std::string_view prefix) {
  constexpr std::array<std::string_view, 6> kWords{"shade",    "shadow", "relocat",
                                                   "repackag", "vendor", "thirdparty"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return prefix.find(word) != prefix.npos; });
}

}  // namespace

void PatternIndex::add(std::string pattern, std::uint32_t value) {
  const std::string_view kept = patterns_.emplace_back(std::move(pattern));
  const std::string_view part = first_part(kept);
  if (part.size() == kept.size()) {
    bare_prefixes_.push_back({kept, value});
    return;
  }
  const bool lone_package = part.size() + 1 == kept.size() && kept[0] >= 'a' && kept[0] <= 'z';
  by_first_part_[part].push_back({kept, value, lone_package});
}

void PatternIndex::find(std::string_view function, std::vector<Match>& matches) const {
  matches.clear();
  for (const Entry& entry : bare_prefixes_) {
    if (function.starts_with(entry.pattern)) matches.push_back({entry.value, 0, entry.pattern.size()});
  }
  for (std::size_t begin = 0; begin < function.size();) {
    const std::string_view rest = function.substr(begin);
    if (const auto found = by_first_part_.find(first_part(rest)); found != by_first_part_.end()) {
      for (const Entry& entry : found->second) {
        if (!starts_with_pattern(rest, entry.pattern)) continue;
        if (entry.lone_package && begin > 0 && !is_relocation(function.substr(0, begin))) continue;
        matches.push_back({entry.value, begin, begin + entry.pattern.size()});
      }
    }
    const std::size_t dot = rest.find('.');
    if (dot == std::string_view::npos) break;
    begin += dot + 1;
  }
}

}  // namespace tmprof
