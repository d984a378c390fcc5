#include "cli/incident/incident.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <thread>

#include "analyzer/catalogue/catalogue.h"
#include "cli/io/output.h"
#include "cli/io/terminal.h"
#include "parsers/read.h"
#include "reports/flame/flame_files.h"
#include "reports/privacy/sanitize.h"
#include "reports/report_files.h"
#include "reports/text/escape.h"
#include "reports/text/wording.h"

namespace tmprof {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kListedProblems = 10;
constexpr std::string_view kWhatToCapture = R"(
tmprof reads thread dumps, GC logs, profiles (collapsed stacks, JFR, HTML flame graphs), Flink's logs
and saved REST replies, in folders or archives. To capture them:

  From Flink's REST API   tmprof collect --rest http://JOBMANAGER:8081 -o dumps/
  On a TaskManager's host tmprof collect --pid PID -o dumps/
  Thread dumps by hand    for i in 1 2 3 4 5 6; do jstack PID > dumps/jstack-$i.txt; sleep 5; done
  A profile               asprof -e wall -t -d 30 -o collapsed -f dumps/wall.collapsed PID
  A GC log                start the JVM with -Xlog:gc*:file=gc.log:time,uptime)";

std::string describe_nothing_readable(const Evidence& evidence) {
  std::vector<Warning> problems = evidence.warnings;
  for (const Source& source : evidence.sources) {
    if (problems.size() > kListedProblems) break;
    if (std::ranges::find(problems, source.path, &Warning::path) == problems.end()) {
      problems.push_back({source.path, source.note});
    }
  }
  std::string text = problems.empty() ? "no readable input: there are no files\n" : "no readable input\n";
  for (std::size_t i = 0; i < std::min(problems.size(), kListedProblems); ++i) {
    text += "  " + printable(mask_credentials(problems[i].path + ": " + problems[i].message)) + "\n";
  }
  if (problems.size() > kListedProblems) text += "  and more\n";
  return text.append(kWhatToCapture);
}

// The files of a report that are now in `folder`, and are tmprof's own.
Paths earlier_report(const fs::path& folder) {
  Paths files;
  for (const std::string_view name : kReportFiles) files.push_back(folder / name);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / kFlameGraphFolder, ignored)) {
    if (entry.path().extension() == ".svg" && is_flame_graph_name(entry.path().stem().string())) {
      files.push_back(entry.path());
    }
  }
  std::erase_if(files, [](const fs::path& file) { return !written_by_tmprof(file); });
  return files;
}

void refuse_to_overwrite_inputs(const Paths& inputs, const fs::path& folder,
                                const std::vector<OutputFile>& files) {
  for (const OutputFile& file : files) {
    const fs::path target = folder / file.path;
    std::error_code ignored;
    if (!fs::exists(target, ignored) || written_by_tmprof(target)) continue;
    if (std::ranges::any_of(inputs, [&](const fs::path& input) { return is_within(target, input); })) {
      throw std::runtime_error(fmt::format(
          "{} is among the inputs, and the report would replace it: choose another folder with -o",
          target.string()));
    }
  }
}

// In `tmprof report dumps -o dumps/tm-1`, evidence would go unread without a word.
void warn_of_unread_files(const Paths& inputs, const fs::path& folder) {
  if (std::ranges::none_of(inputs, [&](const fs::path& input) { return is_within(folder, input); })) return;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || name == kFlameGraphFolder || written_by_tmprof(entry.path())) continue;
    print_warning(
        fmt::format("{} is the report's folder, so the other files in it are not read", folder.string()));
    return;
  }
}

void replace_report(const fs::path& folder, const std::vector<OutputFile>& files) {
  const OutputFolder held(folder);
  const Paths earlier = earlier_report(folder);
  remove_leftovers(folder / kFlameGraphFolder);
  held.write(files);
  for (const fs::path& path : earlier) {
    if (std::ranges::none_of(files, [&](const OutputFile& file) { return folder / file.path == path; })) {
      fs::remove(path);
    }
  }
}

}  // namespace

unsigned default_thread_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

const RuleBook& IncidentOptions::rules() const {
  if (extended_rules) return *extended_rules;
  static const auto* const built_in = new RuleBook(RuleBook::built_in());  // never freed: that takes time
  return *built_in;
}

Evidence read_evidence(const Paths& inputs, const IncidentOptions& options, const Paths& excluded) {
  ProgressBar progress("Reading", ProgressBar::Unit::Bytes);
  ReadOptions reading{.threads = options.threads(), .excluded = excluded};
  // Parsing the built-in rules and the catalogue is a fifth of a small report's time.
  reading.meanwhile = [&options] {
    options.rules();
    catalogue();
  };
  if (!options.quiet) {
    reading.on_progress = [&progress](std::uint64_t done, std::uint64_t total) {
      progress.update(done, total);
    };
  }
  Evidence evidence = read_inputs(inputs, reading);
  const auto holds_nothing = [](const Source& source) {
    return source.kind == SourceKind::Skipped || source.kind == SourceKind::Manifest;
  };
  if (std::ranges::all_of(evidence.sources, holds_nothing))
    throw NothingReadable(describe_nothing_readable(evidence));
  return evidence;
}

Diagnosis diagnose(const Evidence& evidence, const RuleBook& rules, AnalysisOptions options,
                   Sanitizer& sanitizer) {
  // Only an analysis shows which names there are, and they must be known before they go into sentences.
  if (sanitizer.redacts()) sanitizer.learn(analyze(evidence, rules, options));
  options.mask = [&sanitizer](std::string_view text) { return sanitizer.cleaned(text); };
  Diagnosis diagnosis = analyze(evidence, rules, options);
  sanitizer.clean(diagnosis, Sentences::AreClean);
  return diagnosis;
}

Diagnosis report_incident(const Paths& inputs, const fs::path& folder, const IncidentOptions& options) {
  // In `tmprof report . -o .` the folder is the input, so only the earlier report can be left out.
  const bool holds_inputs = std::ranges::any_of(
      inputs, [&](const fs::path& input) { return input != "-" && is_within(input, folder); });
  if (!holds_inputs && !options.quiet) warn_of_unread_files(inputs, folder);
  Diagnosis diagnosis = [&] {
    const Evidence evidence =
        read_evidence(inputs, options, holds_inputs ? earlier_report(folder) : Paths{folder});
    Sanitizer sanitizer = options.sanitizer();  // not before, since it needs the rules
    return diagnose(evidence, options.rules(), options.analysis, sanitizer);
  }();
  if (!options.quiet) print_warnings(diagnosis.warnings);
  const std::vector<OutputFile> files = render_report(diagnosis, options.threads());
  if (holds_inputs) refuse_to_overwrite_inputs(inputs, folder, files);
  replace_report(folder, files);
  return diagnosis;
}

void write_report(const Diagnosis& diagnosis, const fs::path& folder, unsigned threads,
                  std::string_view index_link) {
  replace_report(folder, render_report(diagnosis, threads, index_link));
}

void print_warnings(const std::vector<Warning>& warnings) {
  constexpr std::size_t kMost = 50;
  for (std::size_t i = 0; i < std::min(warnings.size(), kMost); ++i) {
    const Warning& warning = warnings[i];
    print_warning(describe(warning));
  }
  if (warnings.size() > kMost) print_warning(fmt::format("and {} more", warnings.size() - kMost));
}

}  // namespace tmprof
