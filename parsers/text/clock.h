#pragma once

#include <optional>
#include <string_view>

#include "parsers/model/time.h"

namespace tmprof::scan {

// Whether `text` begins like 2024-03-01T12:00:05, or the same with a space for the T.
constexpr bool starts_with_date(std::string_view text) {
  return text.size() >= 19 && text[4] == '-' && text[7] == '-' && text[13] == ':' && text[16] == ':';
}

// Such a date, with its fraction of a second and its zone (Z, +0100, +01:00) if they follow.
std::optional<Timestamp> take_timestamp(std::string_view& text);

}  // namespace tmprof::scan
