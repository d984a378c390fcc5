#include "analyzer/analyze.h"

#include <fmt/core.h>

#include "analyzer/detectors/locks/locks.h"
#include "analyzer/forecast/costs.h"
#include "analyzer/forecast/throughput.h"
#include "analyzer/settings/settings.h"
#include "analyzer/summary/charts.h"
#include "analyzer/summary/narrowing.h"
#include "analyzer/summary/summaries.h"
#include "analyzer/summary/timeline.h"
#include "analyzer/summary/view_builder.h"
#include "analyzer/verdict/finding_writer.h"
#include "analyzer/verdict/missing_evidence.h"
#include "parsers/model/parallel.h"

namespace tmprof {
namespace {

std::vector<std::string> list_assumptions(const Incident& incident, const Wording& wording) {
  std::vector<std::string> assumptions = incident.clock.assumptions();
  for (const Phrase& assumption : gc_assumptions(incident.evidence, incident.gc))
    assumptions.push_back(wording.say(assumption));
  std::vector<std::string> guessed;
  for (const Jvm& jvm : incident.evidence.jvms) {
    if (jvm.guessed) guessed.push_back(jvm.name);
  }
  if (!guessed.empty()) assumptions.push_back(wording.say(phrase("grouping-guessed", {{"jvms", guessed}})));
  return assumptions;
}

// Where nothing can be concluded, the thing to do is to capture what is missing.
void advise_capturing(const std::vector<MissingEvidence>& missing, Finding& finding) {
  constexpr std::size_t kMostCommands = 3;
  std::vector<std::string> commands;
  for (const MissingEvidence& one : missing) {
    if (!one.capture.empty() && commands.size() < kMostCommands)
      commands.push_back(fmt::format("{}: `{}`", one.what, one.capture));
  }
  if (!commands.empty()) finding.actions = std::move(commands);
}

// The tables, charts and graphs that go through all samples. None has sentences: the mask takes one thread.
void summarize(const Incident& incident, const Scope& scope, const Decision& decision, Diagnosis& diagnosis) {
  const std::vector<bool> idle_stacks = find_idle_stacks(incident.classes);
  const auto draw_over_time = [&] {
    diagnosis.timeline = summarize_timeline(incident, scope, decision);
    diagnosis.stacks = build_view(incident, scope, decision.faults, diagnosis.timeline, idle_stacks);
  };
  side_by_side(
      incident.threads,
      {draw_over_time, [&] { diagnosis.costs = measure_costs(incident, scope.tasks()); },
       [&] { diagnosis.functions = summarize_functions(incident, scope, decision); },
       [&] { diagnosis.tasks = summarize_tasks(incident, decision); },
       [&] { diagnosis.thread_groups = group_threads(incident, ThreadFilter(incident, scope), idle_stacks); },
       [&] { diagnosis.lock_chains = find_lock_chains(incident); },
       [&] { diagnosis.series = chart_series(incident, decision); },
       [&] { diagnosis.jvms = summarize_jvms(incident, decision); }});
}

}  // namespace

Diagnosis analyze(const Evidence& evidence, const RuleBook& rules, const AnalysisOptions& options) {
  const Incident incident(evidence, rules, options);
  const Scope scope(incident, options.job);
  const Decision decision = decide(incident, scope);
  FindingWriter writer(incident, options);
  const Wording wording = writer.general_wording();

  Diagnosis diagnosis;
  diagnosis.status = decision.status;
  for (const Fault& fault : decision.faults) diagnosis.findings.push_back(writer.write(fault));
  diagnosis.ruled_out = list_ruled_out(incident, scope, decision, wording);
  diagnosis.missing = find_missing_evidence(incident, scope, wording);
  if (diagnosis.verdict().id == "inconclusive")
    advise_capturing(diagnosis.missing, diagnosis.findings.front());
  diagnosis.assumptions = list_assumptions(incident, wording);

  diagnosis.flink_version = flink_version(evidence);
  diagnosis.window = incident.clock.window();
  diagnosis.utc_offset_minutes = incident.clock.utc_offset_minutes();

  for (const auto& [job, ruling] : decision.jobs) {
    JobSummary& summary = diagnosis.jobs.emplace_back(incident.history.jobs[job].summary);
    summary.verdict = verdict_of(ruling.status, writer.write(ruling.lead));
    summary.verdict->job = summary.name;
    summary.throughput = measure_throughput(incident, job, ruling.lead.finding.timing);
  }
  summarize(incident, scope, decision, diagnosis);
  diagnosis.events = incident.history.events;
  diagnosis.captures = summarize_captures(incident);
  diagnosis.recording_costs = summarize_recording_costs(evidence);

  for (const Source& source : evidence.sources) {
    diagnosis.inputs.push_back({source, source.jvm ? incident.jvm_name(*source.jvm) : ""});
  }
  diagnosis.warnings = evidence.warnings;
  narrow_to(scope, incident, diagnosis);
  return diagnosis;
}

StackView view_stacks(const Evidence& evidence, const RuleBook& rules, const AnalysisOptions& options) {
  if (options.job.empty() && !options.from && !options.to)
    return build_view(evidence, FrameClasses(*evidence.symbols, rules, options));
  const Incident incident(evidence, rules, options);
  return build_view(incident, Scope(incident, options.job), {}, {}, find_idle_stacks(incident.classes));
}

}  // namespace tmprof
