#include <fmt/core.h>

#include "reports/text/escape.h"
#include "reports/text/summary.h"
#include "reports/text/units.h"
#include "reports/text/wording.h"
#include "reports/version.h"

namespace tmprof {
namespace {

using Items = std::vector<std::string>;

constexpr std::size_t kMostItems = 10;

std::string with_code_spans(std::string_view text) {
  std::string out;
  for (const TextRun& run : split_code_spans(text)) {
    // Two spans with nothing between them would join their fences.
    if (run.code && out.ends_with('`')) out += ' ';
    out += run.code ? markdown_code(run.text) : escape_markdown(run.text);
  }
  return out;
}

template <class List, class Describe>
std::string section(std::string_view title, const List& list, Describe describe_item, bool numbered = false) {
  if (list.empty()) return "";
  std::string out = fmt::format("\n## {}\n\n", title);
  for (std::size_t i = 0; i < std::min(list.size(), kMostItems); ++i) {
    out += fmt::format("{} {}\n", numbered ? fmt::format("{}.", i + 1) : "-", describe_item(list[i]));
  }
  if (list.size() > kMostItems) out += fmt::format("- and {} more\n", list.size() - kMostItems);
  return out;
}

std::string key_facts(const Diagnosis& diagnosis) {
  const Finding& verdict = diagnosis.verdict();
  std::string out;
  const auto add = [&out](std::string_view name, const std::string& value) {
    if (!value.empty()) out += fmt::format("- **{}:** {}\n", name, value);
  };
  if (verdict.cause) add("Cause", fmt::format("{} (`{}`)", label(*verdict.cause), to_string(*verdict.cause)));
  add("Task", escape_markdown(verdict.task));
  if (verdict.location) add("Code", markdown_code(describe(*verdict.location)));
  add("Where", escape_markdown(describe_place(verdict)));
  add("Confidence", std::string(to_string(verdict.confidence)));
  if (const JobSummary* job = verdict_job(diagnosis)) {
    add("Job",
        escape_markdown(job->name + (job->name.empty() || job->health.empty() ? "" : ": ") + job->health));
  }
  add("Flink", escape_markdown(diagnosis.flink_version));
  if (diagnosis.window) {
    const int zone = diagnosis.utc_offset_minutes;
    add("When", fmt::format("{} to {} {}", format_date_time(diagnosis.window->from_ms, zone),
                            format_date_time(diagnosis.window->to_ms, zone), format_zone(zone)));
  }
  return out;
}

std::string describe_fact(const Fact& fact) {
  const std::string files = list_some(fact.files, 2, fact.file_count);
  return escape_markdown(files.empty() ? fact.text : fmt::format("{} ({})", fact.text, files));
}

}  // namespace

std::string render_markdown(const Diagnosis& diagnosis) {
  const Finding& verdict = diagnosis.verdict();
  Items others;
  for (const Finding& finding : diagnosis.findings) {
    if (&finding != &verdict) others.push_back(finding.headline);
  }

  std::string out = fmt::format("# {}: {}\n\n{}", capitalised(to_string(diagnosis.status)),
                                escape_markdown(verdict.headline), key_facts(diagnosis));
  out += section("From cause to symptom", verdict.chain, escape_markdown, true);
  out += section("Evidence", verdict.evidence, describe_fact);
  out += section("What to do", verdict.actions, with_code_spans, true);
  out += section("What will not help", verdict.will_not_help, with_code_spans);
  out += section("Also found", others, escape_markdown);
  out += section("Ruled out", diagnosis.ruled_out,
                 [](const RuledOut& item) { return escape_markdown(item.what + ": " + item.why); });
  out += section("Missing evidence", diagnosis.missing, [](const MissingEvidence& gap) {
    return escape_markdown(gap.what) + (gap.capture.empty() ? "" : ": " + markdown_code(gap.capture));
  });
  out += section("Assumed", diagnosis.assumptions, with_code_spans);
  out += section("Warnings", diagnosis.warnings, [](const Warning& warning) {
    return escape_markdown(warning.path + ": " + warning.message);
  });
  return out + fmt::format("\n_{}_\n", signature());
}

}  // namespace tmprof
