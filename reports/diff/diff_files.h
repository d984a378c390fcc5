// The outputs of a comparison.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/diff/comparison.h"
#include "reports/text/terminal_style.h"

namespace tmprof {

inline constexpr std::string_view kDiffHtmlFile = "diff.html";
inline constexpr std::string_view kDiffJsonFile = "diff.json";

// Raised only when a field changes its meaning.
inline constexpr int kDiffSchemaVersion = 1;

struct Diff {
  const Diagnosis& before;
  const Diagnosis& after;
  const Comparison& comparison;
};

// For the terminal. `page` is the path of diff.html, or empty.
std::string render_diff_text(const Diff& diff, const TerminalStyle& style, std::string_view page);
std::string render_diff_json(const Diff& diff);
std::string render_diff_html(const Diff& diff);

}  // namespace tmprof
