#include "cli/options/incident_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/io/output.h"
#include "cli/options/time_options.h"

namespace tmprof {

void add_inputs(CLI::App& command, Paths& inputs) {
  command.add_option("INPUT", inputs, "A folder, a file, an archive, or - for stdin")
      ->type_name("")
      ->required()
      ->take_all();
}

void add_output_folder(CLI::App& command, std::filesystem::path& folder, std::string_view contents) {
  command
      .add_option("-o,--output", folder,
                  fmt::format("Folder for {} (default: {})", contents, folder.string()))
      ->type_name("DIR")
      ->check([](const std::string& name) -> std::string {
        return name.empty() ? "needs the name of a folder" : "";
      });
}

void add_reading_options(CLI::App& command, IncidentOptions& options) {
  constexpr std::int64_t kMostThreads = 1024;
  const auto load_rules = [&options](const std::string& path) {
    try {
      if (!options.extended_rules) options.extended_rules = RuleBook::built_in();
      options.extended_rules->extend(read_file(path), path);
    } catch (const std::runtime_error& error) {
      throw UsageError(error.what());
    }
  };
  const auto set_zone = [&options](const std::string& text) {
    options.analysis.zone = parse_zone_option(text);
  };

  command
      .add_option("-j,--jobs", options.analysis.threads,
                  "Threads to use (default: every core). The output is the same for every N")
      ->type_name("N")
      ->transform(whole_number(1, kMostThreads));
  add_parsed_option(command, "--timezone", set_zone,
                    "Zone of the times that state none, such as +08:00 or Europe/Berlin")
      ->type_name("ZONE");
  repeatable(add_parsed_option(command, "--rules", load_rules,
                               "More rules, which win over the built-in ones. Repeatable"))
      ->type_name("FILE");
  repeatable(command.add_option("--user-package", options.analysis.user_packages,
                                "Count this package as your own code. Repeatable"))
      ->type_name("PKG");
}

void add_incident_options(CLI::App& command, IncidentOptions& options) {
  const auto at_least = [&options](Redaction level) {
    return [&options, level] { options.redaction = std::max(options.redaction, level); };
  };
  add_reading_options(command, options);
  command.add_flag_callback("--redact", at_least(Redaction::Hosts),
                            "Replace hosts, addresses and paths with stand-ins");
  command.add_flag_callback("--redact-strict", at_least(Redaction::Strict),
                            "Those, and the names of jobs, tasks, and your packages and classes");
}

void add_time_options(CLI::App& command, AnalysisOptions& options) {
  add_parsed_option(
      command, "--from", [&options](const std::string& text) { set_from(options, text); },
      "Start of the incident, such as 02:10, '2025-03-09 14:05' or 2025-03-09T14:05:00Z")
      ->type_name("TIME");
  add_parsed_option(
      command, "--to", [&options](const std::string& text) { set_to(options, text); }, "End of the incident")
      ->type_name("TIME");
}

void add_job_option(CLI::App& command, AnalysisOptions& options) {
  command.add_option("--job", options.job, "Only this job (default: every job)")->type_name("NAME|ID");
}

}  // namespace tmprof
