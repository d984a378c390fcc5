#include "parsers/formats.h"

#include "parsers/grouping/group_by_jvm.h"

namespace tmprof {

std::span<const DocumentParser> document_parsers() {
  static const std::vector<DocumentParser> parsers{};
  return parsers;
}

std::vector<std::unique_ptr<LineParser>> make_line_parsers([[maybe_unused]] FileOutput& out) {
  std::vector<std::unique_ptr<LineParser>> parsers;
  return parsers;
}

void finish_evidence(Evidence& evidence) { group_by_jvm(evidence); }

}  // namespace tmprof
