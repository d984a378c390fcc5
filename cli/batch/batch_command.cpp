#include "cli/batch/batch_command.h"

#include <fmt/core.h>

#include <memory>
#include <set>
#include <sstream>

#include "analyzer/words/units.h"
#include "cli/batch/batch_folder.h"
#include "cli/batch/fingerprint.h"
#include "cli/batch/index_writer.h"
#include "cli/incident/earlier_report.h"
#include "cli/io/output.h"
#include "cli/io/terminal.h"
#include "cli/options/fail_on.h"
#include "cli/options/incident_options.h"
#include "parsers/model/parallel.h"
#include "reports/batch/batch_files.h"
#include "reports/privacy/sanitize.h"
#include "reports/report_files.h"

namespace tmprof {
namespace {

namespace fs = std::filesystem;

struct BatchArguments {
  std::vector<std::string> sources;
  fs::path folder = "tmprof-batch";
  FailOn fail_on;
  IncidentOptions incident;
  Digest settings;
};

struct IncidentResult {
  IncidentRow row;
  std::string warning;
  bool reused = false, matches_fail_on = false;
};

// The reason, and the first file that gave one, on one line. With --redact, file names must not show.
std::string summarise_error(const std::string& message, const IncidentOptions& options) {
  std::istringstream lines(message);
  std::string summary, detail;
  std::getline(lines, summary);
  if (!options.redacts() && std::getline(lines, detail) && detail.starts_with("  "))
    summary += ":" + detail.substr(1);
  return options.sanitizer().cleaned(summary);
}

// Bad input becomes the row's error. Only a report that cannot be written throws.
IncidentResult process(const BatchIncident& incident, const BatchArguments& arguments, BatchFolder& folder) {
  const IncidentOptions& options = arguments.incident;
  IncidentResult result{
      .row = {.name = incident.name, .source = options.redacts() ? "" : mask_credentials(incident.source)}};
  Digest fingerprint = arguments.settings;
  LoadedIncident loaded;
  try {
    // Before the analysis, so that a file which grows meanwhile counts as changed in the next run.
    add_input(fingerprint, incident.source, {arguments.folder});
    if (auto earlier = folder.reuse(incident, fingerprint.hex())) {
      loaded.diagnosis = std::move(*earlier);
      result.reused = true;
    } else {
      Sanitizer sanitizer = options.sanitizer();
      loaded = load_incident(incident.source, options, {arguments.folder}, sanitizer);
    }
  } catch (const std::exception& error) {
    const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    // The message for a job that is not there names the others.
    const bool names_jobs = options.redaction == Redaction::Strict &&
                            dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    const std::string message = names_jobs      ? "it does not fit --job, --from or --to"
                                : out_of_memory ? "out of memory: try a smaller -j"
                                                : error.what();
    result.row.error = summarise_error(message, options);
    result.warning = fmt::format("{}: {}", incident.name, result.row.error);
    return result;
  }
  if (!result.reused) {
    // A page that was drawn earlier cannot be redacted or limited to a job now.
    const bool has_page =
        loaded.report_json.filename() == kJsonFile && !options.redacts() && options.analysis.job.empty();
    const fs::path drawn_in = has_page ? fs::absolute(loaded.report_json).parent_path() : "";
    folder.store(incident, fingerprint.hex(), loaded.diagnosis, drawn_in, options.threads());
  }
  fill_row(result.row, loaded.diagnosis, incident.folder);
  result.matches_fail_on = arguments.fail_on.matches(loaded.diagnosis);
  return result;
}

std::vector<BatchIncident> list_incidents(BatchArguments& arguments) {
  if (arguments.sources.empty()) throw UsageError("name at least one INCIDENT, or a --list of them");
  const std::size_t own = std::erase_if(arguments.sources, [&](const std::string& source) {
    if (source.empty() || source == "-")
      throw UsageError("an INCIDENT is the path of a folder or a file; `--list -` reads paths from stdin");
    return BatchFolder::owns(arguments.folder, source);
  });
  const std::string output = arguments.incident.redacts() ? "the output folder" : arguments.folder.string();
  if (arguments.sources.empty()) {
    throw std::runtime_error(
        fmt::format("no readable input: batch never reads its own output, and -o names {}", output));
  }
  if (own > 0)
    print_warning(fmt::format("left out {}: this batch writes to {}", format_count(own, "path"), output));

  const std::size_t given = arguments.sources.size();
  std::vector<BatchIncident> incidents = name_incidents(
      std::move(arguments.sources), arguments.incident.redacts() ? Naming::ByNumber : Naming::ByPath);
  if (incidents.size() < given)
    print_warning(fmt::format("left out {}", format_count(given - incidents.size(), "repeated path")));
  if (std::error_code ignored; given == 1 && fs::is_directory(incidents.front().source, ignored))
    print_warning("one folder is one incident. If it holds several, name them as FOLDER/*");
  return incidents;
}

ExitCode run(BatchArguments& arguments) {
  IncidentOptions& options = arguments.incident;
  const std::vector<BatchIncident> incidents = list_incidents(arguments);
  // Incidents side by side keep cores busier than the files of one do.
  const unsigned threads = options.threads();
  options.analysis.threads = std::max<std::size_t>(1, threads / incidents.size());
  options.quiet = true;

  BatchFolder folder(arguments.folder, incidents);
  IndexWriter index(arguments.folder);
  ProgressBar progress("Analysing", ProgressBar::Unit::Items);
  std::size_t reused = 0;
  bool matched = false;
  run_in_order(
      incidents.size(), threads, [&](std::size_t i) { return process(incidents[i], arguments, folder); },
      [&](const IncidentResult& result) {
        index.add(result.row);
        reused += result.reused ? 1 : 0;
        matched = matched || result.matches_fail_on;
        if (result.warning.empty()) return;
        progress.clear();
        print_warning(result.warning);
      },
      [&](std::size_t done) { progress.update(done, incidents.size()); });
  index.commit();
  progress.clear();

  const fs::path shown = options.redacts() ? "" : arguments.folder;
  if (const std::size_t unlisted = folder.unlisted_reports(); unlisted > 0) {
    print_warning(fmt::format("{} keeps {} of earlier runs that this index does not list{}",
                              (shown / kReportsFolder).string(), format_count(unlisted, "report"),
                              options.redacts() ? ", and that may not be redacted" : ""));
  }
  const BatchSummary& summary = index.summary();
  write_stdout(render_batch_text(summary, reused, stdout_style(), (shown / kIndexFile).string()));
  if (summary.failed() == summary.total()) throw std::runtime_error("no incident was readable");
  return matched ? ExitCode::FailOn : ExitCode::Done;
}

void read_list(const std::string& path, std::vector<std::string>& sources) {
  std::istringstream lines;
  try {
    lines.str(read_file(path == "-" ? "/dev/stdin" : path));
  } catch (const std::runtime_error& error) {
    throw UsageError(error.what());
  }
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) sources.push_back(line);
  }
}

// Of the program and of every option that shapes a report, so that a change to one is noticed.
Digest digest_settings(const CLI::App& command) {
  const std::set<std::string> others{"INCIDENT", "--list", "--output", "--fail-on", "--jobs"};
  Digest digest = program_digest();
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (others.contains(name)) continue;
    for (const std::string& value : option->results()) {
      digest.add(name);
      if (name == "--rules") {
        add_content(digest, value);
      } else {
        digest.add(value);
      }
    }
  }
  return digest;
}

}  // namespace

Run declare_batch(CLI::App& command) {
  command.description("Diagnose many incidents, and rank the problems that they share");
  command.footer(R"(Examples:
  tmprof batch incidents/* -o fleet
  tmprof batch incidents/*.tar.gz -o fleet --fail-on gc,deadlock
  find /archive -name '*.tar.zst' | tmprof batch --list - -o fleet
  parallel tmprof report {} -o results/{/} ::: incidents/*
  tmprof batch results/* -o fleet

Run again, it redoes only what is new, changed or unfinished.)");
  const auto arguments = std::make_shared<BatchArguments>();
  const auto add_listed = [&sources = arguments->sources](const std::string& path) {
    read_list(path, sources);
  };
  command
      .add_option("INCIDENT", arguments->sources,
                  "A folder, an archive, or an earlier report.json or its folder")
      ->type_name("")
      ->take_all();
  add_output_folder(command, arguments->folder, "the index and the reports");
  repeatable(add_parsed_option(command, "--list", add_listed, "More incidents, one path a line; - for stdin"))
      ->type_name("FILE");
  arguments->fail_on.add_to(command);
  add_job_option(command, arguments->incident.analysis);
  add_time_options(command, arguments->incident.analysis);
  add_incident_options(command, arguments->incident);
  return [arguments, &command] {
    arguments->settings = digest_settings(command);
    return run(*arguments);
  };
}

}  // namespace tmprof
