#include "cli/diff/diff_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <sstream>

#include "cli/earlier_report.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "reports/diff/diff_files.h"
#include "reports/privacy/sanitize.h"

namespace tmprof {
namespace {

namespace fs = std::filesystem;

struct DiffArguments {
  fs::path before, after;
  fs::path folder = "tmprof-diff";
  std::string format = "text";
  std::vector<std::string> fail_on;
  IncidentOptions incident;
};

void add_outcomes(const std::string& comma_list, std::vector<std::string>& outcomes) {
  std::vector<std::string> choices;
  for (std::size_t i = 0; i <= index_of(DiffOutcome::Inconclusive); ++i)
    choices.emplace_back(to_string(static_cast<DiffOutcome>(i)));
  std::istringstream names(comma_list + ',');
  for (std::string name; std::getline(names, name, ',');) {
    std::erase(name, ' ');
    outcomes.push_back(parse_choice(name, choices));
  }
}

void refuse_to_overwrite_inputs(const DiffArguments& arguments) {
  for (const std::string_view name : {kDiffHtmlFile, kDiffJsonFile}) {
    const fs::path target = arguments.folder / name;
    std::error_code ignored;
    const bool is_input =
        fs::equivalent(target, arguments.before, ignored) || fs::equivalent(target, arguments.after, ignored);
    const bool among_inputs = is_within(target, arguments.before) || is_within(target, arguments.after);
    if (is_input || (among_inputs && fs::exists(target, ignored) && !written_by_tmprof(target))) {
      throw std::runtime_error(fmt::format(
          "{} is among the inputs, and would be replaced: choose another folder with -o", target.string()));
    }
  }
}

Diagnosis load_side(std::string_view side, const fs::path& input, const fs::path& other,
                    const DiffArguments& arguments, Sanitizer& sanitizer) {
  Paths excluded{arguments.folder / kDiffHtmlFile, arguments.folder / kDiffJsonFile};
  // As in `tmprof diff dumps dumps/after-fix`.
  if (other != "-" && is_within(other, input) && !is_within(input, other)) excluded.push_back(other);
  try {
    Diagnosis diagnosis = load_incident(input, arguments.incident, excluded).diagnosis;
    sanitizer.clean(diagnosis);
    for (Warning& warning : diagnosis.warnings)
      warning.path = fmt::format("{}{}{}", side, warning.path.empty() ? "" : ": ", warning.path);
    print_warnings(diagnosis.warnings);
    return diagnosis;
  } catch (const NothingReadable& error) {
    throw NothingReadable(fmt::format("{}: {}", side, error.what()));
  }
}

ExitCode run(const DiffArguments& arguments) {
  if (arguments.folder.empty()) throw UsageError("-o needs the name of a folder");
  if (arguments.before == "-" && arguments.after == "-")
    throw UsageError("only one side can be read from stdin");
  refuse_to_overwrite_inputs(arguments);

  Sanitizer sanitizer(arguments.incident.redact);  // one for both, so that a name keeps its stand-in
  const Diagnosis before = load_side("BEFORE", arguments.before, arguments.after, arguments, sanitizer);
  const Diagnosis after = load_side("AFTER", arguments.after, arguments.before, arguments, sanitizer);
  const Comparison comparison = compare(before, after);
  const Diff diff{before, after, comparison};

  const std::string json = render_diff_json(diff);
  remove_leftovers(arguments.folder);
  write_files(arguments.folder,
              {{std::string(kDiffHtmlFile), render_diff_html(diff)}, {std::string(kDiffJsonFile), json}});
  const fs::path page = arguments.incident.redact ? kDiffHtmlFile : arguments.folder / kDiffHtmlFile;
  write_stdout(arguments.format == "json" ? json : render_diff_text(diff, stdout_style(), page.string()));
  const bool matched =
      std::ranges::find(arguments.fail_on, to_string(comparison.outcome)) != arguments.fail_on.end();
  return matched ? ExitCode::FailOn : ExitCode::Done;
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  Command command{.name = "diff",
                  .summary = "Compare two captures: is the bottleneck gone, has it moved, or does it remain?",
                  .examples = R"(  tmprof diff before/ after/
  tmprof diff incident.tar.gz after-fix/ -o ticket-4711 --redact
  tmprof diff ticket-4711/report.json after-fix/ --format json | jq .outcome
  tmprof diff baseline/ candidate/ --fail-on remains,moved,new,inconclusive)",
                  .run = [arguments] { return run(*arguments); }};
  command.options = {
      {.names = "BEFORE",
       .help = "A folder, a file, an archive, or an earlier report.json or its folder",
       .take = store(arguments->before),
       .required = true},
      {.names = "AFTER",
       .help = "The same, from after the change",
       .take = store(arguments->after),
       .required = true},
      {"-o,--output", "DIR", "Folder for diff.html and diff.json (default: tmprof-diff)",
       store(arguments->folder)},
      {"--format", "FORMAT", "What to print: text (default) or json",
       [&format = arguments->format](const std::string& value) {
         format = parse_choice(value, {"text", "json"});
       }},
      {.names = "--fail-on",
       .value_name = "LIST",
       .help = "Exit with 3 on one of these outcomes: gone, moved, remains, new, none, inconclusive",
       .take = [&outcomes = arguments->fail_on](const std::string& value) { add_outcomes(value, outcomes); },
       .repeatable = true},
  };
  add_incident_options(command, arguments->incident);
  // No one window fits two captures.
  std::erase_if(command.options,
                [](const Option& option) { return option.names == "--from" || option.names == "--to"; });
  return command;
}

}  // namespace tmprof
