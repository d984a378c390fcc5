#include "analyzer/rules/rule_book.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <tuple>

#include "analyzer/rules/pattern_index.h"
#include "analyzer/rules/playbook.h"
#include "analyzer/rules/rules_file.h"
#include "embedded/frame_rules_json.h"
#include "embedded/landmarks_json.h"

namespace tmprof {

struct RuleBook::Tables {
  // What one pattern says of a frame. Among claims of a kind, a later file's wins.
  struct Claim {
    int file = 0;
    const Rule* rule = nullptr;
    std::optional<FrameOwner> owner;
    std::optional<Landmark> landmark;
  };
  struct Guess {
    std::unique_ptr<RE2> regex;
    const Rule* rule = nullptr;
  };

  void add(std::string pattern, const Claim& claim) {
    index.add(std::move(pattern), claims.size());
    claims.push_back(claim);
  }

  int files = 0;
  std::deque<Rule> rules;
  std::vector<Claim> claims;
  PatternIndex index;
  std::deque<Guess> guesses;  // the latest first
};

RuleBook::RuleBook() : tables_(std::make_unique<Tables>()) {}
RuleBook::RuleBook(RuleBook&&) noexcept = default;
RuleBook& RuleBook::operator=(RuleBook&&) noexcept = default;
RuleBook::~RuleBook() = default;

RuleBook RuleBook::built_in() {
  RuleBook book;
  for (auto& [pattern, landmark] : parse_landmarks(embedded::landmarks_json())) {
    book.tables_->add(std::move(pattern), {.landmark = landmark});
  }
  book.extend(embedded::frame_rules_json(), "frame_rules.json");
  return book;
}

void RuleBook::extend(std::string_view json, std::string_view origin) {
  RulesFile contents = parse_rules_file(json, origin);
  const int file = ++tables_->files;
  for (auto& [package, owner] : contents.packages)
    tables_->add(std::move(package), {.file = file, .owner = owner});
  for (std::size_t i = 0; i < contents.rules.size(); ++i) {
    RuleDefinition& definition = contents.rules[i];
    const Rule& rule = tables_->rules.emplace_back(std::move(definition.rule));
    if (!rule.finding.empty() && !has_play(rule.finding)) {
      throw RulesError(
          fmt::format("{}: rules[{}].finding: the playbook has no \"{}\"", origin, i, rule.finding));
    }
    for (std::string& pattern : definition.frames)
      tables_->add(std::move(pattern), {.file = file, .rule = &rule});
    if (definition.regex.empty()) continue;
    auto regex = std::make_unique<RE2>(definition.regex, RE2::Quiet);
    if (!regex->ok()) throw RulesError(fmt::format("{}: rules[{}].regex: {}", origin, i, regex->error()));
    tables_->guesses.push_front({std::move(regex), &rule});
  }
}

FunctionFacts RuleBook::look_up(std::string_view function) const {
  thread_local std::vector<PatternIndex::Match> matches;
  tables_->index.find(function, matches);

  // The match that reaches furthest is the most specific: a client shaded into a connector, a class in a
  // package.
  using Rank = std::tuple<int, std::size_t>;
  Rank best_rule, best_owner;
  FunctionFacts facts;
  for (const PatternIndex::Match& match : matches) {
    const Tables::Claim& claim = tables_->claims[match.value];
    const Rank rank{claim.file, match.end};
    if (claim.landmark) facts.landmarks.add(*claim.landmark);
    if (claim.rule != nullptr && rank > best_rule) {
      facts.rule = claim.rule;
      best_rule = rank;
    }
    if (!claim.owner || rank <= best_owner) continue;
    // Inside a name, a library's package is a shaded copy; anyone else's is a coincidence.
    if (match.begin > 0 && claim.owner != FrameOwner::Library) continue;
    facts.owner = claim.owner;
    best_owner = rank;
  }
  if (facts.owner == FrameOwner::User && best_owner > best_rule) facts.rule = nullptr;
  if (facts.rule != nullptr && facts.owner.value_or(FrameOwner::User) == FrameOwner::User) {
    facts.owner = FrameOwner::Library;
  }
  return facts;
}

const Rule* RuleBook::guess(std::string_view function) const {
  for (const Tables::Guess& guess : tables_->guesses) {
    if (RE2::PartialMatch({function.data(), function.size()}, *guess.regex)) return guess.rule;
  }
  return nullptr;
}

const std::deque<Rule>& RuleBook::rules() const { return tables_->rules; }

}  // namespace tmprof
