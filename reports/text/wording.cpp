#include "reports/text/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace tmprof {
namespace {

char upper(char c) { return static_cast<char>(std::toupper(static_cast<unsigned char>(c))); }

// 1, 2, 3, 7 become "1-3" and "7".
std::vector<std::string> as_ranges(std::vector<int> numbers) {
  std::ranges::sort(numbers);
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] - 1 == numbers[last]) ++last;
    ranges.push_back(first == last ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return ranges;
}

}  // namespace

std::string status_word(Status status) {
  std::string word(to_string(status));
  std::ranges::transform(word, word.begin(), upper);
  return word;
}

std::string describe(const CodeLocation& location) {
  if (location.file.empty()) return location.function;
  if (location.line == 0) return fmt::format("{} ({})", location.function, location.file);
  return fmt::format("{} ({}:{})", location.function, location.file, location.line);
}

std::string_view without_package(std::string_view function) {
  const std::size_t method = function.rfind('.');
  if (method == 0 || method == std::string_view::npos) return function;
  return function.substr(function.rfind('.', method - 1) + 1);
}

std::string capitalised(std::string_view text) {
  std::string out(text);
  if (!out.empty()) out[0] = upper(out[0]);
  return out;
}

std::string list_some(const std::vector<std::string>& names, std::size_t most, std::size_t total) {
  const std::size_t shown = std::min(names.size(), most);
  total = std::max(total, names.size());
  std::string out;
  for (std::size_t i = 0; i < shown; ++i) out += (i == 0 ? "" : ", ") + names[i];
  if (shown > 0 && total > shown) out += fmt::format(" and {} more", total - shown);
  return out;
}

std::string describe_place(const Finding& finding) {
  std::string place;
  if (!finding.subtasks.empty()) {
    place = fmt::format("subtask{} {}", finding.subtasks.size() == 1 ? "" : "s",
                        list_some(as_ranges(finding.subtasks), 6));
    if (finding.parallelism > 0) place += fmt::format(" of {}", finding.parallelism);
  }
  if (!finding.taskmanagers.empty())
    place += (place.empty() ? "on " : " on ") + list_some(finding.taskmanagers, 3);
  return place;
}

const JobSummary* verdict_job(const Diagnosis& diagnosis) {
  if (diagnosis.jobs.size() == 1) return &diagnosis.jobs.front();
  const std::string& wanted = diagnosis.verdict().job;
  const auto job = std::ranges::find_if(diagnosis.jobs, [&](const JobSummary& candidate) {
    return !wanted.empty() && (candidate.name == wanted || candidate.id == wanted);
  });
  return job == diagnosis.jobs.end() ? nullptr : &*job;
}

std::vector<TextRun> split_code_spans(std::string_view text) {
  std::vector<TextRun> runs;
  while (!text.empty()) {
    const std::size_t open = text.find('`');
    const std::size_t close = open == std::string_view::npos ? open : text.find('`', open + 2);
    if (close == std::string_view::npos) {
      runs.push_back({text});
      break;
    }
    runs.push_back({text.substr(0, open)});
    runs.push_back({text.substr(open + 1, close - open - 1), true});
    text.remove_prefix(close + 1);
  }
  return runs;
}

}  // namespace tmprof
