#pragma once

#include <string>
#include <string_view>

namespace tmprof {

// Whether the line was copied from a terminal or a web page, and needs plain_text. Only its start is
// searched.
bool is_decorated(std::string_view line);

// Without a terminal's escape sequences, and with spaces for no-break spaces.
std::string plain_text(std::string_view line);

}  // namespace tmprof
