#pragma once

#include <string>
#include <string_view>

namespace tmprof {

bool is_utf8(std::string_view bytes);
// `bytes`, with U+FFFD for whatever is not UTF-8.
std::string valid_utf8(std::string_view bytes);

}  // namespace tmprof
