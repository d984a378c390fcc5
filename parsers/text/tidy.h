#pragma once

#include <span>
#include <string_view>

namespace tmprof {

// Undoes, in place, what terminals and web pages add to text that is copied from them: colour codes, and
// no-break spaces in lines that are indented with them. Returns what is left.
std::string_view tidy(std::span<char> text);

}  // namespace tmprof
