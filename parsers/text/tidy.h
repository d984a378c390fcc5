#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tmprof {

// Undoes, in place, what terminals and web pages add to text that is copied from them: colour codes, and
// no-break spaces in lines that are indented with them. Returns what is left.
std::string_view tidy(std::span<char> text);

// Whether the start of a line still has an escape sequence or a no-break space, and so needs plain_text.
bool is_decorated(std::string_view line);

// Goes further than `tidy`, for a line that a program drew on a screen: no escape sequence and no no-break
// space is left.
std::string plain_text(std::string_view line);

}  // namespace tmprof
