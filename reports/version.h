#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tmprof {

// Every output holds this within kSignatureReach bytes of its start or its end. That is how a later run
// tells its own files, which it may replace, from the user's.
inline constexpr std::string_view kSignature = "Made by tmprof ";
inline constexpr std::size_t kSignatureReach = 512;

std::string generator();  // "tmprof 1.2.3"
std::string signature();  // "Made by tmprof 1.2.3"

}  // namespace tmprof
