#include "parsers/formats.h"

namespace tmprof {

std::span<const DocumentParser> document_parsers() {
  static const std::vector<DocumentParser> parsers{};
  return parsers;
}

std::vector<std::unique_ptr<LineParser>> make_line_parsers([[maybe_unused]] FileOutput& out) {
  std::vector<std::unique_ptr<LineParser>> parsers;
  return parsers;
}

void finish_evidence([[maybe_unused]] Evidence& evidence) {}

}  // namespace tmprof
