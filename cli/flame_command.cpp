#include "cli/flame_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "cli/incident.h"
#include "cli/output.h"
#include "cli/sample_selection.h"
#include "cli/terminal.h"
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
  std::string name =
      arguments.format.empty() ? arguments.output.extension().string() : "." + arguments.format;
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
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
  Sanitizer(options.redact).clean(shell);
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

std::vector<Option> selection_options(SampleSelection& selection) {
  const auto pattern_in = [](std::vector<std::string>& list) {
    return [&list](const std::string& value) {
      check_pattern(value);
      list.push_back(value);
    };
  };
  return {
      {"--kind", "KIND", "Which samples: cpu, wall, alloc, lock, dumps or flink (default: the best there)",
       [&selection](const std::string& value) { selection.kind = parse_choice(value, all_set_ids()); }},
      {"--task", "NAME", "Only this task: its name, a part of it, or a regex. Repeatable",
       append_to(selection.tasks), true},
      {"--thread", "NAME", "Only these threads, matched likewise. Repeatable", append_to(selection.threads),
       true},
      {"-I,--include", "REGEX", "Only stacks with a matching frame. Repeatable",
       pattern_in(selection.include), true},
      {"-X,--exclude", "REGEX", "No stacks with a matching frame. Repeatable", pattern_in(selection.exclude),
       true},
      {"--hide-idle", "", "Leave out threads that are parked with nothing to do",
       set_flag(selection.hide_idle)},
  };
}

std::vector<Option> drawing_options(FlameArguments& arguments) {
  const auto take_grouping = [&arguments](const std::string& value) {
    parse_choice(value, {"task", "thread", "none"});
    arguments.grouping = value == "task"     ? Grouping::Task
                         : value == "thread" ? Grouping::Thread
                                             : Grouping::None;
  };
  return {
      {"--group-by", "WHAT", "The first frame: task, thread or none (default: task; collapsed: thread)",
       take_grouping},
      {"--fold-flink", "", "Keep only the innermost of consecutive Flink frames",
       set_flag(arguments.fold_flink)},
      {"--title", "TEXT", "The heading", store(arguments.title)},
      {"--subtitle", "TEXT", "A line beneath it", store(arguments.subtitle)},
      {"--width", "PIXELS", "Width of the SVG (default: 1200)",
       [&arguments](const std::string& value) {
         arguments.width = static_cast<int>(parse_integer(value, 100, 100'000));
       }},
      {"--minwidth", "PIXELS", "Leave out narrower frames (default: 0.1); or a share, such as 0.5%",
       [&arguments](const std::string& value) { parse_min_width(arguments, value); }},
      {"--reverse", "", "Start stacks at their innermost frame", set_flag(arguments.reverse)},
      {"--inverted", "", "An icicle graph: the root on top", set_flag(arguments.inverted)},
      {"--countname", "TEXT", "What the counts are (default: samples)", store(arguments.unit)},
  };
}

}  // namespace

Command flame_command() {
  const auto arguments = std::make_shared<FlameArguments>();
  Command command{
      .name = "flame",
      .summary = "Draw one flame graph of thread dumps or profiles, as SVG, HTML or collapsed text",
      .examples = R"(  tmprof flame cpu.collapsed > cpu.svg
  tmprof flame dumps/ -o flame.html
  tmprof flame recording.jfr --kind alloc --reverse --inverted -o alloc.svg
  tmprof flame dumps/ --task Enrich --exclude 'Unsafe\.park' -o enrich.svg
  tmprof flame jstack-*.txt -o stacks.collapsed)",
      .run = [arguments] { return run(*arguments); }};
  command.options = {
      {.names = "INPUT",
       .help = "A folder, a file, an archive, or - for stdin",
       .take = append_to(arguments->inputs),
       .repeatable = true,
       .required = true},
      {"-o,--output", "FILE", "An .svg, .html or .collapsed file (default: SVG on stdout)",
       store(arguments->output)},
      {"--format", "FORMAT", "svg, html or collapsed, whatever the file's ending",
       [&format = arguments->format](const std::string& value) {
         format = parse_choice(value, {"svg", "html", "collapsed"});
       }},
  };
  std::ranges::copy(selection_options(arguments->selection), std::back_inserter(command.options));
  std::ranges::copy(drawing_options(*arguments), std::back_inserter(command.options));
  add_incident_options(command, arguments->incident);
  return command;
}

}  // namespace tmprof
