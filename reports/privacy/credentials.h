#pragma once

#include <string>
#include <string_view>

namespace tmprof {

// Replaces passwords, tokens and keys in JVM options, URLs, headers and exception text with ***.
std::string mask_credentials(std::string text);

// A quick test that spares nearly every string the patterns.
bool may_hold_credentials(std::string_view text);

}  // namespace tmprof
