#include "reports/report_files.h"

#include "reports/json/report_json.h"
#include "reports/text/summary.h"

namespace tmprof {

std::vector<OutputFile> render_report(const Diagnosis& diagnosis, unsigned) {
  return {{std::string(kMarkdownFile), render_markdown(diagnosis)},
          {std::string(kJsonFile), render_json(diagnosis)}};
}

bool is_flame_graph_name(std::string_view stem) {
  return stem.starts_with("culprit-") || stem.starts_with("job-") || stem.starts_with("jvm-");
}

}  // namespace tmprof
