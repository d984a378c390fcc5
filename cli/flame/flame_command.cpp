#include "cli/flame/flame_command.h"

#include <fmt/core.h>

#include <charconv>
#include <memory>

#include "cli/flame/sample_selection.h"
#include "cli/io/output.h"
#include "cli/io/terminal.h"
#include "cli/options/incident_options.h"
#include "parsers/text/scan.h"
#include "reports/flame/collapsed.h"
#include "reports/html/flame_panel.h"
#include "reports/privacy/sanitize.h"
#include "reports/text/wording.h"

namespace tmprof {
namespace {

namespace fs = std::filesystem;

enum class Format : std::uint8_t { Svg, Html, Collapsed };

struct FlameArguments {
  Paths inputs;
  fs::path output;  // empty for stdout
  std::string format;
  SampleSelection selection;
  std::optional<Grouping> grouping;
  std::optional<std::string> title, unit;
  std::string subtitle;
  int width = 1200;
  double min_width = 0.1;
  bool min_width_in_percent = false;
  bool reverse = false, inverted = false, fold_flink = false;
  IncidentOptions incident;
};

Format choose_format(const FlameArguments& arguments) {
  const std::string name = scan::lower_case(arguments.format.empty() ? arguments.output.extension().string()
                                                                     : "." + arguments.format);
  if (name == ".svg" || (name.empty() && arguments.output.empty())) return Format::Svg;
  if (name == ".html" || name == ".htm") return Format::Html;
  if (name == ".collapsed" || name == ".folded") return Format::Collapsed;
  throw UsageError(fmt::format("-o: '{}' must end in .svg, .html or .collapsed, or come with --format",
                               arguments.output.string()));
}

// "0.5" is in pixels, and "0.5%" is of all samples, as in flamegraph.pl.
void parse_min_width(FlameArguments& arguments, std::string_view text) {
  arguments.min_width_in_percent = text.ends_with('%');
  const char* last = text.data() + text.size() - (arguments.min_width_in_percent ? 1 : 0);
  const auto [end, error] = std::from_chars(text.data(), last, arguments.min_width);
  const bool in_range = arguments.min_width >= 0 && arguments.min_width <= 1e6;
  if (error != std::errc{} || end != last || !in_range) {
    throw UsageError(fmt::format("'{}' is neither a number of pixels nor a percentage such as 0.5%", text));
  }
}

StackView read_stacks(const FlameArguments& arguments) {
  const IncidentOptions& options = arguments.incident;
  Paths excluded;
  if (!arguments.output.empty()) excluded.push_back(arguments.output);
  const Evidence evidence = read_evidence(arguments.inputs, options, excluded);
  Diagnosis shell{.warnings = evidence.warnings,
                  .stacks = view_stacks(evidence, options.rules(), options.analysis)};
  for (const Jvm& jvm : evidence.jvms) shell.jvms.push_back({jvm.name, jvm.role, jvm.aliases});
  options.sanitizer().clean(shell, Sentences::NeedCleaning);
  print_warnings(shell.warnings);
  return std::move(shell.stacks);
}

void refuse_to_overwrite_inputs(const FlameArguments& arguments, Format format) {
  std::error_code ignored;
  if (!fs::is_regular_file(arguments.output, ignored)) return;
  for (const fs::path& input : arguments.inputs) {
    // Collapsed text has no room for a signature, so one inside an input folder may be anybody's profile.
    const bool may_be_ours = format != Format::Collapsed && written_by_tmprof(arguments.output);
    if (fs::equivalent(input, arguments.output, ignored) ||
        (is_within(arguments.output, input) && !may_be_ours)) {
      throw UsageError(
          fmt::format("-o: {} is among the inputs, and would be replaced", arguments.output.string()));
    }
  }
}

void mention_other_kinds(const StackView& view, std::size_t drawn) {
  std::vector<std::string> others;
  for (const SampleSet& set : view.sets) {
    if (&set != &view.sets[drawn]) others.emplace_back(names_of(set).id);
  }
  if (others.empty()) return;
  write_stderr(fmt::format("tmprof: drawing the {}; --kind also offers {}\n",
                           names_of(view.sets[drawn]).title, list_some(others, others.size())));
}

std::string render(const FlameArguments& arguments, Format format, const StackView& view) {
  const SelectedSamples selected = select_samples(view, arguments.selection);
  if (format != Format::Html && arguments.selection.kind.empty()) mention_other_kinds(view, selected.set);
  const SampleSet& set = view.sets[selected.set];
  const FunctionStacks stacks(view, arguments.fold_flink);
  FlameTreeOptions options{
      .keep = selected.keep,
      .grouping =
          arguments.grouping.value_or(format == Format::Collapsed ? Grouping::Thread : Grouping::Task),
      .reverse = arguments.reverse,
      .min_share = arguments.min_width / (arguments.min_width_in_percent ? 100 : arguments.width)};
  if (arguments.selection.hide_idle) {
    options.keep = [&](const ViewSample& sample) {
      return !sample.idle && (!selected.keep || selected.keep(sample));
    };
  }
  if (format == Format::Collapsed) return render_collapsed(stacks, set, options);

  FlameStyle style{.title = arguments.title.value_or(capitalised(names_of(set).title)),
                   .subtitle = arguments.subtitle,
                   .unit = arguments.unit.value_or(std::string(names_of(set).unit)),
                   .width = arguments.width,
                   .inverted = arguments.inverted};
  if (format == Format::Svg) return render_flame_svg(build_flame_tree(stacks, set, options), style);

  options.most_frames = kPanelFrames;
  ExplorerData data = make_explorer_data(
      FunctionStacks(view),
      {.keep = selected.keep, .grouping = options.grouping, .unit = arguments.unit.value_or("")});
  const PanelState state{.set = selected.set,
                         .hide_idle = arguments.selection.hide_idle,
                         .fold_flink = arguments.fold_flink,
                         .reverse = arguments.reverse};
  style.subtitle.clear();
  return render_flame_page(
      arguments.title.value_or("Flame graph"), arguments.subtitle,
      render_flame_panel(build_flame_tree(stacks, set, options), style, std::move(data), state));
}

ExitCode run(FlameArguments& arguments) {
  if (arguments.output == "-") arguments.output.clear();
  const Format format = choose_format(arguments);
  refuse_to_overwrite_inputs(arguments, format);
  const std::string bytes = render(arguments, format, read_stacks(arguments));
  if (arguments.output.empty()) {
    write_stdout(bytes);
  } else {
    write_file(arguments.output, bytes);
  }
  return ExitCode::Done;
}

void add_selection_options(CLI::App& command, SampleSelection& selection) {
  command
      .add_option("--kind", selection.kind,
                  "Which samples: cpu, wall, alloc, lock, dumps or flink (default: the best there)")
      ->type_name("KIND")
      ->check(one_of(all_set_ids()));
  repeatable(command.add_option("--task", selection.tasks,
                                "Only this task: its name, a part of it, or a regex. Repeatable"))
      ->type_name("NAME");
  repeatable(
      command.add_option("--thread", selection.threads, "Only these threads, matched likewise. Repeatable"))
      ->type_name("NAME");
  repeatable(
      command.add_option("-I,--include", selection.include, "Only stacks with a matching frame. Repeatable"))
      ->type_name("REGEX")
      ->check(pattern_error);
  repeatable(
      command.add_option("-X,--exclude", selection.exclude, "No stacks with a matching frame. Repeatable"))
      ->type_name("REGEX")
      ->check(pattern_error);
  command.add_flag("--hide-idle", selection.hide_idle,
                   "Leave out threads that are parked with nothing to do");
}

void add_drawing_options(CLI::App& command, FlameArguments& arguments) {
  const auto set_grouping = [&arguments](const std::string& name) {
    arguments.grouping = name == "task"     ? Grouping::Task
                         : name == "thread" ? Grouping::Thread
                                            : Grouping::None;
  };
  const auto set_min_width = [&arguments](const std::string& text) { parse_min_width(arguments, text); };
  const auto store_in = [](std::optional<std::string>& target) {
    return [&target](const std::string& text) { target = text; };  // also if it is empty
  };
  add_parsed_option(command, "--group-by", set_grouping,
                    "The first frame: task, thread or none (default: task; collapsed: thread)")
      ->type_name("WHAT")
      ->check(one_of({"task", "thread", "none"}));
  command.add_flag("--fold-flink", arguments.fold_flink,
                   "Keep only the innermost of consecutive Flink frames");
  add_parsed_option(command, "--title", store_in(arguments.title), "The heading")->type_name("TEXT");
  command.add_option("--subtitle", arguments.subtitle, "A line beneath it")->type_name("TEXT");
  command.add_option("--width", arguments.width, "Width of the SVG (default: 1200)")
      ->type_name("PIXELS")
      ->transform(whole_number(100, 100'000));
  add_parsed_option(command, "--minwidth", set_min_width,
                    "Leave out narrower frames (default: 0.1); or a share, such as 0.5%")
      ->type_name("PIXELS");
  command.add_flag("--reverse", arguments.reverse, "Start stacks at their innermost frame");
  command.add_flag("--inverted", arguments.inverted, "An icicle graph: the root on top");
  add_parsed_option(command, "--countname", store_in(arguments.unit),
                    "What the counts are (default: samples)")
      ->type_name("TEXT");
}

}  // namespace

Run declare_flame(CLI::App& command) {
  command.description("Draw one flame graph of thread dumps or profiles, as SVG, HTML or collapsed text");
  command.footer(R"(Examples:
  tmprof flame cpu.collapsed > cpu.svg
  tmprof flame dumps/ -o flame.html
  tmprof flame recording.jfr --kind alloc --reverse --inverted -o alloc.svg
  tmprof flame dumps/ --task Enrich --exclude 'Unsafe\.park' -o enrich.svg
  tmprof flame jstack-*.txt -o stacks.collapsed)");
  const auto arguments = std::make_shared<FlameArguments>();
  add_inputs(command, arguments->inputs);
  command
      .add_option("-o,--output", arguments->output,
                  "An .svg, .html or .collapsed file (default: SVG on stdout)")
      ->type_name("FILE");
  command.add_option("--format", arguments->format, "svg, html or collapsed, whatever the file's ending")
      ->type_name("FORMAT")
      ->check(one_of({"svg", "html", "collapsed"}));
  add_job_option(command, arguments->incident.analysis);
  add_selection_options(command, arguments->selection);
  add_drawing_options(command, *arguments);
  add_time_options(command, arguments->incident.analysis);
  add_incident_options(command, arguments->incident);
  return [arguments] { return run(*arguments); };
}

}  // namespace tmprof
