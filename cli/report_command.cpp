#include "cli/report_command.h"

#include <memory>

#include "cli/fail_on.h"
#include "cli/incident.h"
#include "cli/terminal.h"
#include "reports/json/report_json.h"
#include "reports/report_files.h"
#include "reports/text/summary.h"

namespace tmprof {
namespace {

struct ReportArguments {
  Paths inputs;
  std::filesystem::path folder = "tmprof-report";
  std::string format = "text";
  FailOn fail_on;
  IncidentOptions incident;
};

ExitCode run(const ReportArguments& arguments) {
  if (arguments.folder.empty()) throw UsageError("-o needs the name of a folder");
  const Diagnosis diagnosis = report_incident(arguments.inputs, arguments.folder, arguments.incident);
  if (arguments.format == "json") {
    write_stdout(render_json(diagnosis));
  } else if (arguments.format == "markdown") {
    write_stdout(render_markdown(diagnosis));
  } else {
    // The folder's path may say as much as those that were redacted.
    const std::filesystem::path page = arguments.incident.redact ? kHtmlFile : arguments.folder / kHtmlFile;
    write_stdout(render_text(diagnosis, stdout_style(), page.string()));
  }
  return arguments.fail_on.matches(diagnosis) ? ExitCode::FailOn : ExitCode::Done;
}

}  // namespace

Command report_command() {
  const auto arguments = std::make_shared<ReportArguments>();
  Command command{
      .name = "report",
      .summary = "Diagnose one incident: which task holds the job back, where, why, and what to do",
      .examples = R"(  tmprof report dumps/
  tmprof report incident.tar.gz -o ticket-4711 --redact
  jstack PID | tmprof report -
  tmprof report dumps/ --from '2025-03-09 14:05' --timezone Asia/Shanghai
  tmprof report dumps/ --format json --fail-on bottleneck | jq .verdict)",
      .run = [arguments] { return run(*arguments); }};
  command.options = {
      {.names = "INPUT",
       .help = "A folder, a file, an archive, or - for stdin",
       .take = append_to(arguments->inputs),
       .repeatable = true,
       .required = true},
      {"-o,--output", "DIR", "Folder for the report (default: tmprof-report)", store(arguments->folder)},
      {"--format", "FORMAT", "What to print: text (default), markdown or json",
       [&format = arguments->format](const std::string& value) {
         format = parse_choice(value, {"text", "markdown", "json"});
       }},
      arguments->fail_on.option(),
  };
  add_incident_options(command, arguments->incident);
  return command;
}

}  // namespace tmprof
