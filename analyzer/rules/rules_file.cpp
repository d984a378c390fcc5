#include "analyzer/rules/rules_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <span>

#include "parsers/model/symbols.h"

namespace tmprof {
namespace {

using Json = nlohmann::json;
using Names = std::span<const std::string_view>;

constexpr int kFormatVersion = 1;
constexpr int kDeepestNesting = 16;

// In the order of their enums.
constexpr auto kRoles = std::to_array<std::string_view>({"call", "connector", "wrapper", "lock", "phase"});
constexpr auto kOwners = std::to_array<std::string_view>({"user", "flink", "library", "jdk"});
constexpr auto kLandmarks = std::to_array<std::string_view>(
    {"task_thread", "mailbox_take",  "mailbox_yield", "output_blocked",  "chain_boundary", "function_call",
     "source",      "legacy_source", "sink",          "checkpoint_lock", "upload",         "window_firing",
     "cdc",         "sql",           "timers",        "quantifier",      "sleep",          "park",
     "io",          "accept",        "native_wait",   "monitor_enter",   "safepoint",      "callers_lost",
     "gc_stall",    "gc_work",       "compaction",    "one_per_jvm"});
static_assert(kLandmarks.size() == index_of(Landmark::OnePerJvm) + 1);

constexpr auto kFileKeys = std::to_array<std::string_view>({"version", "comment", "packages", "rules"});
constexpr auto kRuleKeys = std::to_array<std::string_view>(
    {"id", "comment", "cause", "role", "system", "finding", "frames", "regex", "advice", "example"});

// A value and the way to it, for errors: `my.json: rules[2].cause: ...`.
class Node {
 public:
  Node(const Json& value, std::string_view origin, std::string path = "")
      : value_(&value), origin_(origin), path_(std::move(path)) {}

  [[noreturn]] void fail(std::string_view problem) const {
    throw RulesError(fmt::format("{}: {}{}{}", origin_, path_, path_.empty() ? "" : ": ", problem));
  }

  const Json& value() const { return *value_; }
  bool has(std::string_view key) const { return value_->contains(key); }

  Node operator[](std::string_view key) const {
    if (!has(key)) fail(fmt::format("\"{}\" is missing", key));
    return {value_->at(key), origin_, fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key)};
  }

  void expect_object_of(Names keys) const {
    if (!value_->is_object()) fail("expected an object");
    for (const auto& item : value_->items()) position_in(keys, item.key());
  }

  std::vector<Node> elements() const {
    if (!value_->is_array()) fail("expected a list");
    std::vector<Node> nodes;
    for (const Json& element : *value_)
      nodes.emplace_back(element, origin_, fmt::format("{}[{}]", path_, nodes.size()));
    return nodes;
  }

  std::string text() const {
    if (!value_->is_string() || value_->get_ref<const std::string&>().empty())
      fail("expected a text, not empty");
    return value_->get<std::string>();
  }

  std::string text_or_empty(std::string_view key) const { return has(key) ? (*this)[key].text() : ""; }

  std::vector<std::string> texts_or_empty(std::string_view key) const {
    std::vector<std::string> texts;
    if (!has(key)) return texts;
    for (const Node& element : (*this)[key].elements()) texts.push_back(element.text());
    return texts;
  }

  std::size_t position_in(Names choices, std::string_view name) const {
    const auto found = std::ranges::find(choices, name);
    if (found != choices.end()) return found - choices.begin();
    std::string known;
    for (const std::string_view choice : choices)
      known += fmt::format("{}{}", known.empty() ? "" : ", ", choice);
    fail(fmt::format("\"{}\" is not one of {}", name, known));
  }

 private:
  const Json* value_;
  std::string_view origin_;
  std::string path_;
};

Json parse_json(std::string_view text, std::string_view origin) {
  const auto limit_depth = [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepestNesting)
      throw RulesError(fmt::format("{}: nested deeper than a rules file can be", origin));
    return true;
  };
  try {
    return Json::parse(text, limit_depth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    // [json.exception.parse_error.101] parse error at line 3, column 7: syntax error ...
    const std::string_view message = error.what();
    throw RulesError(fmt::format("{}: {}", origin, message.substr(message.find(' ') + 1)));
  }
}

Cause read_cause(const Node& node) {
  std::vector<std::string_view> names;
  for (const Cause cause : all_causes()) names.push_back(to_string(cause));
  return all_causes()[node.position_in(names, node.text())];
}

RuleDefinition read_rule(const Node& node) {
  node.expect_object_of(kRuleKeys);
  RuleDefinition definition;
  Rule& rule = definition.rule;
  rule.id = node["id"].text();
  rule.cause = read_cause(node["cause"]);
  if (node.has("role"))
    rule.role = static_cast<RuleRole>(node["role"].position_in(kRoles, node["role"].text()));
  rule.system = node.text_or_empty("system");
  rule.finding = node.text_or_empty("finding");
  rule.advice = node.texts_or_empty("advice");
  rule.example = node.texts_or_empty("example");
  definition.frames = node.texts_or_empty("frames");
  definition.regex = node.text_or_empty("regex");
  if (definition.frames.empty() && definition.regex.empty()) node.fail(R"(a rule needs "frames" or "regex")");
  return definition;
}

}  // namespace

RulesFile parse_rules_file(std::string_view json, std::string_view origin) {
  const Json document = parse_json(json, origin);
  const Node root(document, origin);
  if (root.has("version") && root["version"].value() != kFormatVersion) {
    root["version"].fail(fmt::format("this tmprof reads version {} of the format", kFormatVersion));
  }
  root.expect_object_of(kFileKeys);

  RulesFile file;
  if (root.has("packages")) {
    const Node packages = root["packages"];
    packages.expect_object_of(kOwners);
    for (std::size_t owner = 0; owner < kOwners.size(); ++owner) {
      for (std::string& package : packages.texts_or_empty(kOwners[owner])) {
        if (!package.ends_with('.')) package += '.';
        file.packages.emplace_back(std::move(package), static_cast<FrameOwner>(owner));
      }
    }
  }
  if (root.has("rules")) {
    for (const Node& node : root["rules"].elements()) file.rules.push_back(read_rule(node));
  }
  return file;
}

std::vector<std::pair<std::string, Landmark>> parse_landmarks(std::string_view json) {
  const Json document = parse_json(json, "landmarks.json");
  const Node root(document, "landmarks.json");
  root.expect_object_of(kLandmarks);
  std::vector<std::pair<std::string, Landmark>> patterns;
  for (std::size_t landmark = 0; landmark < kLandmarks.size(); ++landmark) {
    for (std::string& pattern : root.texts_or_empty(kLandmarks[landmark])) {
      patterns.emplace_back(std::move(pattern), static_cast<Landmark>(landmark));
    }
  }
  return patterns;
}

}  // namespace tmprof
