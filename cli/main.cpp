// The list of commands, and how their errors reach the user.
#include <fmt/core.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <filesystem>
#include <map>
#include <new>
#include <sstream>

#include "cli/batch/batch_command.h"
#include "cli/collect/collect_command.h"
#include "cli/diff/diff_command.h"
#include "cli/flame/flame_command.h"
#include "cli/io/terminal.h"
#include "cli/redact/redact_command.h"
#include "cli/report/report_command.h"
#include "cli/watch/watch_command.h"
#include "reports/privacy/credentials.h"
#include "reports/version.h"

namespace tmprof {
namespace {

constexpr std::string_view kDescription =
    "tmprof names the task, the function and the cause that hold an Apache Flink job back.\n";
constexpr std::string_view kFooter = R"(Examples:
  tmprof report dumps/                    diagnose the files in a folder
  tmprof flame cpu.collapsed -o cpu.svg   draw one flame graph
  tmprof report --help                    a command's options and examples

Exit codes: 0 done, 1 no readable input or unwritable output, 2 wrong usage, 3 matched --fail-on)";

struct Command {
  const char* name;
  Run (*declare)(CLI::App& command);  // gives it its description, examples and options
};

constexpr auto kCommands = std::to_array<Command>({
    {"report", declare_report},
    {"flame", declare_flame},
    {"diff", declare_diff},
    {"batch", declare_batch},
    {"redact", declare_redact},
    {"collect", declare_collect},
    {"watch", declare_watch},
});

// Names the first argument that nothing wanted, with the flag or command that was probably meant.
std::string describe_stray_argument(const CLI::App& app, const std::string& argument) {
  const bool is_flag = argument.size() > 1 && argument.starts_with('-');
  const std::string typed = is_flag ? argument.substr(0, argument.find('=')) : argument;
  std::vector<std::string> choices;
  if (is_flag) {
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) choices.push_back("--" + name);
    }
  } else {
    for (const CLI::App* command : app.get_subcommands(nullptr)) choices.push_back(command->get_name());
    if (choices.empty()) return fmt::format("unexpected argument '{}'", typed);
  }
  std::string guess = closest_match(typed, choices);
  std::error_code ignored;
  if (guess.empty() && !is_flag && std::filesystem::exists(typed, ignored)) guess = "tmprof report " + typed;
  return fmt::format("unknown {} '{}'.{}", is_flag ? "option" : "command", typed,
                     guess.empty() ? "" : fmt::format(" Did you mean {}?", guess));
}

const CLI::App& chosen_command(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : *app.get_subcommands().front();
}

// A stray argument explains other errors too: `--rset URL` is also a missing --rest.
void refuse_stray_arguments(const CLI::App& app) {
  for (const CLI::App* level : {&app, &chosen_command(app)}) {
    for (const std::string& argument : level->remaining()) {
      if (argument != "--") throw UsageError(describe_stray_argument(*level, argument));
    }
  }
}

ExitCode parse_and_run(CLI::App& app, const std::map<std::string, Run>& runs, int argc,
                       const char* const* argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    write_stdout(text.str());
    return ExitCode::Done;
  } catch (const CLI::ParseError& error) {
    refuse_stray_arguments(app);
    throw UsageError(error.what());
  }
  if (&chosen_command(app) != &app) return runs.at(chosen_command(app).get_name())();
  write_stderr(app.help());
  return ExitCode::Usage;
}

ExitCode run_command_line(int argc, const char* const* argv) {
  // A file size limit then fails a write, as a full disk does, and half-written files are cleared away.
  std::signal(SIGXFSZ, SIG_IGN);

  CLI::App app{std::string(kDescription), "tmprof"};
  app.set_version_flag("--version", std::string(generator()));
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("Positionals", "Arguments");
  app.get_formatter()->label("REQUIRED", "");
  app.option_defaults()->take_last();
  std::map<std::string, Run> runs;
  for (const Command& command : kCommands)
    runs[command.name] = command.declare(*app.add_subcommand(command.name)->group("Commands"));
  app.footer(std::string(kFooter));

  try {
    return parse_and_run(app, runs, argc, argv);
  } catch (const UsageError& error) {
    const CLI::App& command = chosen_command(app);
    print_error(fmt::format("{}\nRun 'tmprof {}--help' for the options and examples.", error.what(),
                            &command == &app ? "" : command.get_name() + " "));
    return ExitCode::Usage;
  } catch (const std::invalid_argument& error) {
    // An option that the evidence refutes, such as a job that is not there.
    print_error(mask_credentials(error.what()));
    return ExitCode::Usage;
  }
}

}  // namespace
}  // namespace tmprof

int main(int argc, char** argv) {
#ifdef M_TRIM_THRESHOLD
  // Memory that glibc gives back to the kernel costs a page fault for each 4 KiB when it is needed again.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  mallopt(M_TOP_PAD, 1 << 20);
#endif
  try {
    return static_cast<int>(tmprof::run_command_line(argc, argv));
  } catch (const std::bad_alloc&) {
    tmprof::print_error("out of memory");
  } catch (const std::exception& error) {
    tmprof::print_error(error.what());
  }
  return static_cast<int>(tmprof::ExitCode::Failed);
}
