// The library's parser for every layer, as this one builds it for speed: see parsers/CMakeLists.txt.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace tmprof {

// Throws the library's exceptions.
nlohmann::json parse_strict_json(std::string_view text);

}  // namespace tmprof
