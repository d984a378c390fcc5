#include "parsers/text/plain.h"

#include "parsers/text/scan.h"

namespace tmprof {

using namespace scan;

constexpr std::string_view kHardSpace = "\xC2\xA0";

bool is_decorated(std::string_view line) {
  constexpr std::size_t kSearched = 128;
  line = line.substr(0, kSearched);
  return contains(line, '\x1b') || contains(line, kHardSpace);
}

std::string plain_text(std::string_view line) {
  std::string plain;
  while (!line.empty()) {
    if (take(line, kHardSpace)) {
      plain += ' ';
      continue;
    }
    if (!take(line, "\x1b")) {
      plain += line.front();
    } else if (starts(line, "[") || starts(line, "(")) {  // ESC[1;32m    ESC(B
      while (!line.empty() && !is_upper(line.front()) && !is_lower(line.front())) line.remove_prefix(1);
    }
    line.remove_prefix(line.empty() ? 0 : 1);
  }
  return plain;
}

}  // namespace tmprof
