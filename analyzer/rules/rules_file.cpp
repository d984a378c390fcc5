#include "analyzer/rules/rules_file.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <functional>
#include <nlohmann/json.hpp>
#include <span>

#include "analyzer/catalogue/catalogue.h"
#include "parsers/model/symbols.h"
#include "parsers/text/strict_json.h"

namespace tmprof {
namespace {

using Json = nlohmann::json;
using Names = std::span<const std::string_view>;

constexpr int kFormatVersion = 1;
constexpr int kDeepestNesting = 16;

// In the order of their enums.
constexpr auto kRoles =
    std::to_array<std::string_view>({"call", "connector", "wrapper", "lock", "phase", "transport", "wait"});
// The phases, and then the one other occasion that has advice of its own.
constexpr auto kOccasions =
    std::to_array<std::string_view>({"record", "write", "read", "commit", "close", "coordinator", "pool"});
constexpr auto kOwners = std::to_array<std::string_view>({"user", "flink", "library", "jdk"});
constexpr auto kLandmarks = std::to_array<std::string_view>({"task_thread",
                                                             "mailbox_take",
                                                             "mailbox_yield",
                                                             "output_blocked",
                                                             "chain_boundary",
                                                             "function_call",
                                                             "source",
                                                             "legacy_source",
                                                             "sink",
                                                             "commit",
                                                             "close",
                                                             "fetch",
                                                             "polls",
                                                             "coordinator",
                                                             "job_manager",
                                                             "connector_call",
                                                             "awaits_work",
                                                             "awaits_room",
                                                             "pool_worker",
                                                             "checkpoint_lock",
                                                             "upload",
                                                             "window_firing",
                                                             "cdc",
                                                             "sql",
                                                             "timers",
                                                             "unordered_results",
                                                             "ordered_results",
                                                             "lookup_cache",
                                                             "eager_aggregation",
                                                             "map_state",
                                                             "state_iteration",
                                                             "quantifier",
                                                             "sleep",
                                                             "park",
                                                             "unrecorded_wait",
                                                             "io",
                                                             "accept",
                                                             "native_wait",
                                                             "monitor_enter",
                                                             "safepoint",
                                                             "callers_lost",
                                                             "gc_stall",
                                                             "gc_work",
                                                             "compaction",
                                                             "one_per_jvm"});
static_assert(kLandmarks.size() == index_of(Landmark::OnePerJvm) + 1);

constexpr auto kFailureKinds = std::to_array<std::string_view>(
    {"record", "code", "configuration", "environment", "deployment", "resources"});

constexpr auto kFileKeys =
    std::to_array<std::string_view>({"version", "comment", "library", "system", "checked", "packages",
                                     "landmarks", "rules", "exceptions", "warnings"});
constexpr auto kRuleKeys = std::to_array<std::string_view>(
    {"id", "comment", "cause", "role", "system", "finding", "frames", "regex", "while_waiting", "helper",
     "advice", "advice_for", "example", "examples", "neighbours"});
constexpr auto kHelperKeys = std::to_array<std::string_view>({"threads", "frames", "on_demand", "advice"});
constexpr auto kFailureKeys =
    std::to_array<std::string_view>({"id", "comment", "type", "message", "frames", "regex", "kind", "cause",
                                     "finding", "system", "advice", "examples", "neighbours"});

// A value and the way to it, for errors: `my.json: rules[2].cause: ...`. It must not outlive its parent.
class RuleNode {
 public:
  RuleNode(const Json& value, std::string_view origin) : value_(value), name_(origin) {}

  [[noreturn]] void fail(std::string_view problem) const {
    throw RulesError(fmt::format("{}: {}", path(), problem));
  }

  const Json& value() const { return value_; }
  bool has(std::string_view key) const { return value_.contains(key); }

  RuleNode operator[](std::string_view key) const {
    if (!has(key)) fail(fmt::format("\"{}\" is missing", key));
    return {value_.at(key), *this, key, 0};
  }

  void expect_object_of(Names keys) const {
    if (!value_.is_object()) fail("expected an object");
    for (const auto& [key, value] : value_.get_ref<const Json::object_t&>()) position_in(keys, key);
  }

  // What `read` makes of each element of the list under `key`, if there is one.
  template <class Read>
  auto list(std::string_view key, Read read) const {
    return has(key) ? (*this)[key].elements(read) : std::vector<std::invoke_result_t<Read, RuleNode>>();
  }

  std::string text() const {
    if (!value_.is_string() || value_.get_ref<const std::string&>().empty())
      fail("expected a text, not empty");
    return value_.get_ref<const std::string&>();
  }

  bool flag() const {
    if (!value_.is_boolean()) fail("expected true or false");
    return value_.get<bool>();
  }

  // A list of texts, or one alone.
  std::vector<std::string> lines() const {
    return value_.is_string() ? std::vector{text()} : elements(&RuleNode::text);
  }

  std::string text_or_empty(std::string_view key) const { return has(key) ? (*this)[key].text() : ""; }
  std::vector<std::string> texts_or_empty(std::string_view key) const { return list(key, &RuleNode::text); }

  // The enumerator that stands where this text stands among `names`.
  template <class Enum>
  Enum one_of(Names names) const {
    return static_cast<Enum>(position_in(names, text()));
  }

 private:
  RuleNode(const Json& value, const RuleNode& parent, std::string_view key, std::size_t index)
      : value_(value), parent_(&parent), name_(key), index_(index) {}

  std::string path() const {
    if (parent_ == nullptr) return std::string(name_);
    if (name_.empty()) return fmt::format("{}[{}]", parent_->path(), index_);
    return fmt::format("{}{}{}", parent_->path(), parent_->parent_ == nullptr ? ": " : ".", name_);
  }

  template <class Read>
  std::vector<std::invoke_result_t<Read, RuleNode>> elements(Read read) const {
    if (!value_.is_array()) fail("expected a list");
    std::vector<std::invoke_result_t<Read, RuleNode>> read_so_far;
    read_so_far.reserve(value_.size());
    for (const Json& element : value_.get_ref<const Json::array_t&>())
      read_so_far.push_back(std::invoke(read, RuleNode(element, *this, {}, read_so_far.size())));
    return read_so_far;
  }

  std::size_t position_in(Names choices, std::string_view name) const {
    const auto found = std::ranges::find(choices, name);
    if (found != choices.end()) return found - choices.begin();
    std::string known;
    for (const std::string_view choice : choices)
      known += fmt::format("{}{}", known.empty() ? "" : ", ", choice);
    fail(fmt::format("\"{}\" is not one of {}", name, known));
  }

  const Json& value_;
  const RuleNode* parent_ = nullptr;
  std::string_view name_;  // the file's at the root; empty in a list
  std::size_t index_ = 0;
};

Json parse_json(std::string_view text, std::string_view origin, Checks checks) {
  const Json::parser_callback_t limit_depth = [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepestNesting)
      throw RulesError(fmt::format("{}: nested deeper than a rules file can be", origin));
    return true;
  };
  try {
    if (checks != Checks::All) return parse_strict_json(text);
    return Json::parse(text, limit_depth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    // [json.exception.parse_error.101] parse error at line 3, column 7: syntax error ...
    const std::string_view message = error.what();
    throw RulesError(fmt::format("{}: {}", origin, message.substr(message.find(' ') + 1)));
  }
}

Cause read_cause(const RuleNode& node) {
  std::vector<std::string_view> names;
  for (const Cause cause : all_causes()) names.push_back(to_string(cause));
  return all_causes()[node.one_of<std::size_t>(names)];
}

Examples read_examples(const RuleNode& node) {
  Examples examples{node.list("examples", &RuleNode::lines), node.list("neighbours", &RuleNode::lines)};
  if (node.has("example")) examples.matching.push_back(node.texts_or_empty("example"));
  return examples;
}

HelperRule read_helper(const RuleNode& node) {
  node.expect_object_of(kHelperKeys);
  return {node["threads"].lines(), node.texts_or_empty("frames"),
          node.has("on_demand") && node["on_demand"].flag(), node.texts_or_empty("advice")};
}

void read_advice_for(const RuleNode& node, Rule& rule) {
  node.expect_object_of(kOccasions);
  for (std::size_t phase = 0; phase <= index_of(Phase::Coordinator); ++phase) {
    if (node.has(kOccasions[phase]))
      rule.phase_advice[static_cast<Phase>(phase)] = node[kOccasions[phase]].lines();
  }
  rule.pool_advice = node.texts_or_empty("pool");
}

// Reads the entries of one file.
struct EntryReader {
  std::string regex(const RuleNode& node) const {
    std::string text = node.text_or_empty("regex");
    if (checks == Checks::All && !text.empty()) {
      if (const RE2 compiled(text, RE2::Quiet); !compiled.ok()) node["regex"].fail(compiled.error());
    }
    return text;
  }

  std::string finding(const RuleNode& node) const {
    std::string id = node.text_or_empty("finding");
    if (checks == Checks::All && !id.empty() && !catalogue().entries.contains(id))
      node["finding"].fail(fmt::format("the playbook has no \"{}\"", id));
    return id;
  }

  std::string system(const RuleNode& node) const {
    return node.has("system") ? node["system"].text() : library.system;
  }

  Rule rule(const RuleNode& node) const {
    node.expect_object_of(kRuleKeys);
    Rule rule;
    rule.id = node["id"].text();
    rule.cause = read_cause(node["cause"]);
    if (node.has("role")) rule.role = node["role"].one_of<RuleRole>(kRoles);
    rule.system = system(node);
    rule.finding = finding(node);
    rule.advice = node.texts_or_empty("advice");
    rule.frames = node.texts_or_empty("frames");
    rule.while_waiting = node.texts_or_empty("while_waiting");
    rule.regex = regex(node);
    if (node.has("helper")) rule.helper = read_helper(node["helper"]);
    if (node.has("advice_for")) read_advice_for(node["advice_for"], rule);
    rule.examples = read_examples(node);
    if (rule.frames.empty() && rule.while_waiting.empty() && rule.regex.empty())
      node.fail(R"(a rule needs "frames", "while_waiting" or "regex")");
    return rule;
  }

  FailureRule failure(const RuleNode& node) const {
    node.expect_object_of(kFailureKeys);
    FailureRule rule;
    rule.id = node["id"].text();
    rule.types = node.texts_or_empty("type");
    rule.messages = node.texts_or_empty("message");
    rule.frames = node.texts_or_empty("frames");
    rule.regex = regex(node);
    if (node.has("kind")) rule.kind = node["kind"].one_of<FailureOrigin>(kFailureKinds);
    if (node.has("cause")) rule.cause = read_cause(node["cause"]);
    rule.finding = finding(node);
    rule.system = system(node);
    rule.advice = node.texts_or_empty("advice");
    rule.examples = read_examples(node);
    if (rule.types.empty() && rule.messages.empty() && rule.frames.empty() && rule.regex.empty())
      node.fail(R"(it needs "type", "message", "frames" or "regex")");
    return rule;
  }

  const Library& library;
  Checks checks;
};

std::vector<std::pair<std::string, FrameOwner>> read_packages(const RuleNode& node) {
  node.expect_object_of(kOwners);
  std::vector<std::pair<std::string, FrameOwner>> packages;
  for (std::size_t owner = 0; owner < kOwners.size(); ++owner) {
    for (std::string& package : node.texts_or_empty(kOwners[owner])) {
      if (!package.ends_with('.')) package += '.';
      packages.emplace_back(std::move(package), static_cast<FrameOwner>(owner));
    }
  }
  return packages;
}

std::vector<std::pair<std::string, Landmark>> read_landmarks(const RuleNode& node) {
  node.expect_object_of(kLandmarks);
  std::vector<std::pair<std::string, Landmark>> patterns;
  for (std::size_t landmark = 0; landmark < kLandmarks.size(); ++landmark) {
    for (std::string& pattern : node.texts_or_empty(kLandmarks[landmark])) {
      patterns.emplace_back(std::move(pattern), static_cast<Landmark>(landmark));
    }
  }
  return patterns;
}

}  // namespace

RulesFile parse_rules_file(std::string_view json, std::string_view origin, Checks checks) {
  const Json document = parse_json(json, origin, checks);
  const RuleNode root(document, origin);
  if (root.has("version") && root["version"].value() != kFormatVersion) {
    root["version"].fail(fmt::format("this tmprof reads version {} of the format", kFormatVersion));
  }
  root.expect_object_of(kFileKeys);

  RulesFile file{.library = {root.text_or_empty("library"), root.text_or_empty("system")}};
  const EntryReader read{file.library, checks};
  if (root.has("packages")) file.packages = read_packages(root["packages"]);
  if (root.has("landmarks")) file.landmarks = read_landmarks(root["landmarks"]);
  file.rules = root.list("rules", [&](const RuleNode& node) { return read.rule(node); });
  const auto failure = [&](const RuleNode& node) { return read.failure(node); };
  file.exceptions = root.list("exceptions", failure);
  file.warnings = root.list("warnings", failure);
  return file;
}

std::vector<std::pair<std::string, Landmark>> parse_landmarks(std::string_view json) {
  const Json document = parse_json(json, "landmarks.json", Checks::Shape);
  return read_landmarks(RuleNode(document, "landmarks.json"));
}

}  // namespace tmprof
