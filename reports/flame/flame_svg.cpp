#include "reports/flame/flame_svg.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/words/units.h"
#include "embedded/flame_file_js.h"
#include "embedded/flame_file_svg.h"
#include "embedded/flame_view_js.h"
#include "embedded/view_state_js.h"
#include "reports/text/append.h"
#include "reports/text/escape.h"
#include "reports/text/wording.h"
#include "reports/version.h"

namespace tmprof {
namespace {

// web/flame/flame-view.js redraws with the same measures.
constexpr int kFrameHeight = 17;
constexpr double kMonospaceWidth = 6.7;
constexpr int kLabelPadding = 3;

// Of a file of its own.
constexpr int kMargin = 10, kHeaderLine = 19;
constexpr int kControlsWidth = 340, kMatchedWidth = 440;

struct OwnerLook {
  std::string_view label, fill, guilty_fill;
};
// In the order of FrameOwner. The hues are Okabe and Ito's, which hold for every kind of colour vision.
constexpr auto kOwners = std::to_array<OwnerLook>({
    {"your code", "#fbc56e", "#ff9d1c"},
    {"Flink", "#b5dbf5", "#62b8f0"},
    {"library", "#ecc3dc", "#e48cbf"},
    {"JDK", "#b4e2d0", "#4fc7a1"},
    {"native", "#d5d8dd", "#aab0ba"},
});
constexpr std::string_view kGroupFill = "#f0ecdf";

std::string_view unit_of(std::uint64_t count, std::string_view unit) {
  return count == 1 && unit == "samples" ? "sample" : unit;
}

std::string fit_label(const FlameNode& node, double width) {
  const double room = (width - 2 * kLabelPadding) / kMonospaceWidth;
  if (room < 3) return "";
  const auto columns = static_cast<std::size_t>(room);
  const bool is_java = node.owner && node.owner != FrameOwner::Native;
  const std::string name = printable(node.name);
  return shorten(is_java && name.size() > columns ? without_package(name) : name, columns);
}

int count_rows(const FlameTree& tree) {
  return static_cast<int>(std::ranges::max(tree.nodes, {}, &FlameNode::depth).depth) + 1;
}

// data-at keeps the exact samples, so that zooming does not magnify rounded pixels.
void append_frame(std::string& out, const FlameTree& tree, std::size_t index, const FlameStyle& style,
                  int width, int rows) {
  const FlameNode& node = tree.nodes[index];
  const double whole = std::max<double>(1, tree.total());
  const double x = node.offset / whole * width, span = node.total / whole * width;
  const int y = kFrameHeight * static_cast<int>(style.inverted ? node.depth : rows - 1 - node.depth);
  const FramePaint paint =
      style.paint ? style.paint(index) : FramePaint{std::string(frame_fill(node.owner, node.guilty))};

  append_all(out, R"(<g data-at=")", node.depth, " ", node.offset, " ", node.total,
             node.owner && node.owner != FrameOwner::Native ? " 1\"" : " 0\"");
  if (!paint.note.empty()) append_all(out, R"( data-note=")", escape_xml(paint.note), "\"");
  out += "><title>";
  append_xml(out, node.name);
  append_all(out, " (", format_count(node.total), " ");
  append_xml(out, unit_of(node.total, style.unit));
  append_all(out, ", ", Decimal{100 * (node.total / whole), 2}, "%)");
  if (!paint.note.empty()) append_xml(out, " " + paint.note);
  append_all(out, R"(</title><rect x=")", Decimal{x, 1}, R"(" y=")", y, R"(" width=")",
             Decimal{std::max(span > 2 ? span - 0.5 : span, 0.1), 1}, R"(" height=")", kFrameHeight - 1,
             R"(" fill=")", paint.fill,
             node.guilty && !style.paint && span > 2 ? R"(" stroke="#1b1f27"/>)" : R"("/>)");
  if (const std::string label = fit_label(node, span); !label.empty()) {
    append_all(out, R"(<text x=")", Decimal{x + kLabelPadding, 1}, R"(" y=")", y + kFrameHeight - 5, R"(">)");
    append_xml(out, label);
    out += "</text>";
  }
  out += "</g>\n";
}

Markup draw_frames(const FlameTree& tree, const FlameStyle& style, int width) {
  std::string out = fmt::format(
      R"(<g class="frames" data-width="{}" data-unit="{}" data-inverted="{}" fill="#14171c" font-size="11" )"
      R"(font-family="ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace" stroke-width="0.7">)"
      "\n",
      width, escape_xml(style.unit), style.inverted);
  constexpr std::size_t kBytesPerFrame = 256;
  out.reserve(kBytesPerFrame * tree.nodes.size());
  const int rows = count_rows(tree);
  for (std::size_t i = 0; i < tree.nodes.size(); ++i) append_frame(out, tree, i, style, width, rows);
  return {std::move(out) + "</g>"};
}

// Title, caption, legend and controls, on as many lines as the width needs. Returns the height.
int lay_out_header(View& view, const FlameTree& tree, const FlameStyle& style) {
  const int room = style.width - 2 * kMargin;
  int y = kMargin / 2;
  const auto add_lines = [&](const std::string& text, bool heading) {
    for (std::string_view rest = text; !rest.empty();) {
      view.add("lines")
          .text("line", take_line(rest, room / (heading ? 11 : 7)))
          .flag("heading", heading)
          .number("y", y += kHeaderLine);
    }
  };
  add_lines(style.title, true);
  add_lines(describe_flame(tree, style), false);

  int x = room;
  for (const LegendEntry& entry : flame_legend(style, std::ranges::any_of(tree.nodes, &FlameNode::guilty))) {
    const int width = 30 + 7 * static_cast<int>(entry.label.size());
    if (x + width > room) {
      x = 0;
      y += kHeaderLine;
    }
    view.add("legend")
        .number("x", kMargin + x)
        .number("y", y - 11)
        .html("swatch", draw_swatch(entry))
        .text("label", entry.label);
    x += width;
  }
  const bool share_a_line = room >= kControlsWidth + kMatchedWidth;
  view.number("controls_y", y += kHeaderLine)
      .number("matched_x", kMargin + (share_a_line ? kControlsWidth : 0));
  view.number("matched_y", y += share_a_line ? 0 : kHeaderLine);
  view.number("detail_y", y += kHeaderLine);
  return y + kMargin;
}

}  // namespace

std::string_view frame_fill(std::optional<FrameOwner> owner, bool guilty) {
  if (!owner) return kGroupFill;
  return guilty ? kOwners[index_of(*owner)].guilty_fill : kOwners[index_of(*owner)].fill;
}

Legend flame_legend(const FlameStyle& style, bool with_guilty) {
  if (style.paint) return style.legend;
  Legend legend;
  for (const OwnerLook& owner : kOwners)
    legend.push_back({std::string(owner.label), std::string(owner.fill)});
  legend.push_back({"task or thread", std::string(kGroupFill)});
  if (with_guilty)
    legend.push_back({"outlined: part of the fault", std::string(kOwners[0].guilty_fill), Swatch::Outlined});
  return legend;
}

std::string describe_flame(const FlameTree& tree, const FlameStyle& style) {
  return fmt::format("{} {}.{}{}{}", format_count(tree.total()), unit_of(tree.total(), style.unit),
                     style.subtitle.empty() ? "" : " ", style.subtitle,
                     tree.pruned ? " The narrowest frames are left out." : "");
}

std::string render_flame_svg(const FlameTree& tree, const FlameStyle& style) {
  View view;
  const int top = lay_out_header(view, tree, style);
  view.text("signature", signature())
      .text("title", style.title)
      .number("width", style.width)
      .number("height", top + count_rows(tree) * kFrameHeight + kMargin)
      .number("left", kMargin)
      .number("top", top)
      .html("frames", draw_frames(tree, style, style.width - 2 * kMargin))
      .html("script", {std::string(embedded::view_state_js())
                           .append(embedded::flame_view_js())
                           .append(embedded::flame_file_js())});
  return std::move(view).render(embedded::flame_file_svg()).text;
}

Markup inline_flame_svg(const FlameTree& tree, const FlameStyle& style) {
  return {fmt::format(R"(<svg class="flame" viewBox="0 0 {0} {1}" width="{0}" height="{1}" role="img" )"
                      R"(aria-label="{2}">{3}</svg>)",
                      style.width, count_rows(tree) * kFrameHeight, escape_xml(style.title),
                      draw_frames(tree, style, style.width).text)};
}

}  // namespace tmprof
