#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "analyzer/stacks/stack_reader.h"
#include "tests/support/catch.h"

namespace tmprof {
namespace {

using Stack = std::vector<std::string>;  // innermost first

struct Explained {
  Cause cause = Cause::Capacity;
  const Rule* call = nullptr;
  const Rule* variant = nullptr;
  std::string function;
};

// Reads the stack as if a user's map function had called it.
Explained explain(const RuleBook& rules, Stack frames, const std::vector<std::string>& user_packages = {}) {
  frames.insert(frames.end(), {"com.shop.jobs.Price.map",
                               "org.apache.flink.streaming.api.operators.StreamMap.processElement",
                               "org.apache.flink.runtime.taskmanager.Task.run"});
  Symbols symbols;
  StackId stack = StackId::Empty;
  for (auto name = frames.rbegin(); name != frames.rend(); ++name) {
    const bool native = name->find('.') == std::string::npos || name->find("::") != std::string::npos;
    const Frame frame{.function = symbols.intern(*name),
                      .kind = native ? FrameKind::Native : FrameKind::Java};
    stack = symbols.push(stack, symbols.intern(frame));
  }
  const FrameClasses classes(symbols, rules, {.user_packages = user_packages});
  StackReader reader(classes);
  const Reading& reading = reader.read(stack);
  return {reading.cause, reading.call, reading.variant,
          reading.user_frame ? std::string(classes.function(*reading.user_frame)) : ""};
}

bool is_explained_by(const Rule& rule, const RuleBook& rules, const Stack& stack) {
  const Explained explained = explain(rules, stack);
  if (explained.cause != rule.cause) return false;
  if (!rule.finding.empty()) return explained.variant == &rule;
  return rule.role == RuleRole::Phase || explained.call == &rule;
}

void check_examples(const RuleBook& rules) {
  for (const Rule& rule : rules.rules()) {
    INFO("rule " << rule.id);
    CHECK_FALSE(rule.examples.matching.empty());
    for (const Stack& stack : rule.examples.matching) CHECK(is_explained_by(rule, rules, stack));
    for (const Stack& stack : rule.examples.neighbours) CHECK_FALSE(is_explained_by(rule, rules, stack));
  }
}

RuleBook extended(std::string_view json) {
  RuleBook rules = RuleBook::built_in();
  rules.extend(json, "shop.json");
  return rules;
}

std::string error_of(std::string_view json) {
  try {
    extended(json);
  } catch (const RulesError& error) {
    return error.what();
  }
  return "no error";
}

TEST_CASE("every built-in rule explains its examples and not its neighbours") {
  const RuleBook rules = RuleBook::built_in();
  check_examples(rules);
  std::set<std::string> ids;
  for (const Rule& rule : rules.rules()) {
    INFO("rule " << rule.id);
    CHECK_FALSE(rule.examples.neighbours.empty());
    CHECK(ids.insert(rule.id).second);
  }
}

TEST_CASE("a client's package says whose code it is, and never that it waits") {
  const RuleBook rules = RuleBook::built_in();
  for (const Rule& rule : rules.rules()) {
    if (rule.cause != Cause::SyncHttp && rule.cause != Cause::ExternalIo) continue;
    for (const auto* patterns : {&rule.frames, &rule.while_waiting}) {
      for (const std::string& pattern : *patterns) {
        const bool is_package = std::ranges::none_of(pattern, [](char c) { return c >= 'A' && c <= 'Z'; });
        if (!is_package || !pattern.ends_with('.') || !rule.finding.empty()) continue;
        INFO(pattern);
        const Explained explained = explain(rules, {"java.lang.String.indexOf", pattern + "Text.parse"});
        CHECK(explained.cause == Cause::UserCpu);
        CHECK(explained.function == "com.shop.jobs.Price.map");
      }
    }
  }
}

TEST_CASE("a rules file of version 1 keeps loading") {
  std::ostringstream text;
  text << std::ifstream(TMPROF_SOURCE_DIR "/testdata/rules/version-1.json").rdbuf();
  const RuleBook rules = extended(text.str());
  REQUIRE(rules.rules().size() == RuleBook::built_in().rules().size() + 2);
  check_examples(rules);

  const Explained ledger = explain(rules, {"sun.nio.ch.Net.poll", "com.shop.ledger.LedgerClient.post"});
  REQUIRE(ledger.call != nullptr);
  CHECK(ledger.call->system == "the ledger");
  CHECK(ledger.call->advice == Stack{"Use `LedgerClient.postAll`."});
  CHECK(ledger.function == "com.shop.jobs.Price.map");
  CHECK(explain(rules, {"org.shoplabs.Tax.rate"}).function == "org.shoplabs.Tax.rate");
  CHECK(explain(rules, {"com.shop.commons.Strings.pad"}).function == "com.shop.jobs.Price.map");
}

TEST_CASE("a user's rule wins over a built-in one, and a later file over an earlier") {
  const Stack call{"sun.nio.ch.Net.poll", "okhttp3.RealCall.execute"};
  CHECK(explain(RuleBook::built_in(), call).cause == Cause::SyncHttp);
  RuleBook rules =
      extended(R"({"rules": [{"id": "a", "cause": "external_io", "frames": ["okhttp3.RealCall."]}]})");
  CHECK(explain(rules, call).cause == Cause::ExternalIo);
  rules.extend(R"({"rules": [{"id": "b", "cause": "logging", "frames": ["okhttp3."]}]})", "later.json");
  CHECK(explain(rules, call).cause == Cause::Logging);
}

TEST_CASE("a user package outranks the rules") {
  const RuleBook rules = RuleBook::built_in();
  const Stack call{"com.google.gson.Gson.fromJson"};
  CHECK(explain(rules, call).cause == Cause::Serialization);
  CHECK(explain(rules, call, {"com.google.gs"}).cause == Cause::Serialization);
  const Explained owned = explain(rules, call, {"com.google.gson"});
  CHECK(owned.cause == Cause::UserCpu);
  CHECK(owned.function == call.front());
}

TEST_CASE("the class that ends an allocation's stack is not blamed as a function") {
  const RuleBook rules = RuleBook::built_in();
  for (const char* allocated : {"com.shop.jobs.Order", "com.shop.jobs.Order[]"})
    CHECK(explain(rules, {allocated}).function == "com.shop.jobs.Price.map");
}

TEST_CASE("patterns match as the manual says") {
  const auto matches = [](const std::string& pattern, std::string_view function) {
    const RuleBook rules =
        extended(R"({"rules": [{"id": "mine", "cause": "crypto", "frames": [")" + pattern + R"("]}]})");
    const Rule* rule = rules.look_up(function).rule;
    return rule != nullptr && rule->id == "mine";
  };
  CHECK(matches("org.ledger.", "com.shop.org.ledger.Client.post"));
  CHECK(matches("Client.post", "org.ledger.Client.postAll"));
  CHECK_FALSE(matches("Client.post", "org.ledger.BulkClient.post"));
  CHECK(matches("Client.post(", "org.ledger.Client.post"));
  CHECK_FALSE(matches("Client.post(", "org.ledger.Client.postAll"));
  CHECK(matches("ledger.", "com.shop.shaded.ledger.Client.post"));
  CHECK_FALSE(matches("ledger.", "com.shop.ledger.Client.post"));
  CHECK(matches("ledger_send", "ledger_send_all"));
}

TEST_CASE("a bad rules file is refused with the place") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{\n\"rules\": [}", "shop.json: parse error at line 2, column 11"},
      {"", "shop.json: parse error at line 1"},
      {"[]", "shop.json: expected an object"},
      {std::string(100, '['), "shop.json: nested deeper"},
      {R"({"version": 2})", "shop.json: version: this tmprof reads version 1"},
      {R"({"rule": []})", R"(shop.json: "rule" is not one of)"},
      {R"({"packages": {"user": "com.shop"}})", "shop.json: packages.user: expected a list"},
      {R"({"rules": [{"id": "a", "frames": ["a.B."]}]})", R"(shop.json: rules[0]: "cause" is missing)"},
      {R"({"rules": [{"id": "a", "cause": "slow"}]})", R"(shop.json: rules[0].cause: "slow" is not one of)"},
      {R"({"rules": [{"id": "a", "cause": "regex"}]})", "shop.json: rules[0]: a rule needs"},
      {R"({"rules": [{"id": "a", "cause": "regex", "frames": ["a.B.", ""]}]})",
       "shop.json: rules[0].frames[1]:"},
      {R"({"rules": [{"id": "a", "cause": "regex", "regex": "("}]})", "shop.json: rules[0].regex:"},
      {R"({"rules": [{"id": "a", "cause": "regex", "regex": "a", "finding": "b"}]})",
       "shop.json: rules[0].finding:"},
  };
  for (const auto& [json, start] : cases) CHECK(error_of(json).substr(0, start.size()) == start);
}

}  // namespace
}  // namespace tmprof
