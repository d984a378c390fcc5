#include <fmt/core.h>

#include <algorithm>

#include "reports/text/escape.h"
#include "reports/text/summary.h"
#include "reports/text/wording.h"

namespace tmprof {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t kLinesInSection = 3;  // the page has the rest
constexpr std::size_t kLongestLine = 600;   // a task's name can run to a thousand characters

Ink status_ink(Status status) {
  return status == Status::Bottleneck ? Ink::Red : status == Status::Healthy ? Ink::Green : Ink::Yellow;
}

std::string section(const TerminalStyle& style, std::string_view label, const Lines& lines,
                    std::size_t most = kLinesInSection) {
  std::string out;
  for (std::size_t i = 0; i < std::min(lines.size(), most); ++i) {
    out += style.row(i == 0 ? label : "", shorten(lines[i], kLongestLine));
  }
  return out;
}

std::string heading(const Diagnosis& diagnosis, const TerminalStyle& style) {
  const Finding& verdict = diagnosis.verdict();
  const std::string word = status_word(diagnosis.status);
  const std::string margin(word.size(), ' ');
  std::string out =
      style.row(word, shorten(verdict.headline, kLongestLine), status_ink(diagnosis.status), Ink::Bold);
  if (verdict.location) out += style.row(margin, describe(*verdict.location), Ink::Plain, Ink::Cyan);
  const std::string place = describe_place(verdict);
  return out + style.row(margin,
                         fmt::format("{}{}confidence: {}", place, place.empty() ? "" : "; ",
                                     to_string(verdict.confidence)),
                         Ink::Plain);
}

Lines ruled_out(const Diagnosis& diagnosis) {
  Lines items;
  for (const RuledOut& item : diagnosis.ruled_out)
    items.push_back(fmt::format("{} ({})", item.what, item.why));
  return items.empty() ? items : Lines{list_some(items, kLinesInSection)};
}

// Without a verdict, the commands that would give one are the advice.
Lines missing(const Diagnosis& diagnosis) {
  Lines lines;
  if (diagnosis.status != Status::Inconclusive) return lines;
  for (const MissingEvidence& gap : diagnosis.missing) {
    const auto repeats = [&](const std::string& action) { return action.starts_with(gap.what); };
    if (std::ranges::any_of(diagnosis.verdict().actions, repeats)) continue;
    lines.push_back(gap.capture.empty() ? gap.what : gap.what + ": " + gap.capture);
  }
  return lines;
}

}  // namespace

std::string render_text(const Diagnosis& diagnosis, const TerminalStyle& style, std::string_view page) {
  const Finding& verdict = diagnosis.verdict();
  Lines evidence, chain, others;
  for (const Fact& fact : verdict.evidence) evidence.push_back(fact.text);
  for (const std::string& step : verdict.chain) chain.push_back(chain.empty() ? step : "-> " + step);
  for (const Finding& finding : diagnosis.findings) {
    if (&finding != &verdict && finding.severity != Severity::Note) others.push_back(finding.headline);
  }

  std::string body;
  if (const JobSummary* job = verdict_job(diagnosis); job != nullptr && !job->health.empty()) {
    body += section(style, "Job", {job->name.empty() ? job->health : job->name + ": " + job->health});
  }
  body += section(style, "Evidence", evidence);
  body += section(style, "Chain", chain, chain.size());
  body += section(style, "Also", others);
  body += section(style, "Ruled out", ruled_out(diagnosis));
  body += section(style, "Do", verdict.actions);
  body += section(style, "Won't help", verdict.will_not_help, 2);
  body += section(style, "Missing", missing(diagnosis));

  std::string out = heading(diagnosis, style);
  if (!body.empty()) out += "\n" + body;
  if (!page.empty()) out += "\n" + style.row("Report", page);
  return out;
}

}  // namespace tmprof
