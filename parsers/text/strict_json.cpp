#include "parsers/text/strict_json.h"

#include <nlohmann/json.hpp>

namespace tmprof {

nlohmann::json parse_strict_json(std::string_view text) {
  // With a type of byte that no other file uses, the linker keeps this file's build of the library's lexer.
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  return nlohmann::json::parse(bytes, bytes + text.size());
}

}  // namespace tmprof
