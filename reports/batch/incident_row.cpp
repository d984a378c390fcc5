#include "reports/batch/incident_row.h"

#include <fmt/core.h>

#include <set>

#include "reports/batch/batch_files.h"
#include "reports/json/report_json.h"
#include "reports/report_files.h"
#include "reports/text/wording.h"

namespace tmprof {

void fill_row(IncidentRow& row, const Diagnosis& diagnosis, std::string_view folder) {
  const Finding& verdict = diagnosis.verdict();
  const JobSummary* job = verdict_job(diagnosis);
  row.report = fmt::format("{}/{}/{}", kReportsFolder, folder, kHtmlFile);
  row.status = diagnosis.status;
  row.confidence = verdict.confidence;
  row.cause = verdict.cause;
  row.skewed = verdict.skewed;
  row.headline = verdict.headline;
  row.job = job != nullptr && !job->name.empty() ? job->name : verdict.job;
  row.task = verdict.task;
  if (verdict.location) row.function = verdict.location->function;
  if (!verdict.actions.empty()) row.first_action = verdict.actions.front();
  row.taskmanagers = verdict.taskmanagers;
  row.verdict_json = render_verdict_json(diagnosis);

  if (diagnosis.window) row.time_ms = diagnosis.window->from_ms;
  row.flink_version = diagnosis.flink_version;
  std::set<std::string> kinds;
  for (const Event& event : diagnosis.events) kinds.insert(event.kind);
  row.event_kinds.assign(kinds.begin(), kinds.end());
  row.warnings = diagnosis.warnings.size();
}

}  // namespace tmprof
