// playbook.json has three tables:
//   keys    configuration keys: `name`, `since` (its first version), `old_name` and `renamed_in`
//   shared  sentences that several plays take in with {"use": NAME}
//   plays   by finding id: `actions`, the best first, and `will_not_help`
// A sentence is a string, or `text` with conditions: `if` (all hold) and `unless` (none holds) name facts or
// values; `since` and `before` name Flink versions. In the text, {key:NAME} is a key as the version at hand
// spells it, {NAME} is a value, and {NAME|words} has words to fall back on.
#include "analyzer/rules/playbook.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "embedded/playbook_json.h"

namespace tmprof {
namespace {

using Json = nlohmann::json;
using Version = std::pair<int, int>;
template <class Value>
using ByName = std::map<std::string, Value, std::less<>>;

struct Key {
  std::string name, since, old_name, renamed_in;
};

struct Sentence {
  std::string text, since, before;
  std::vector<std::string> needs, unless;
};

struct Play {
  std::vector<Sentence> actions, will_not_help;
};

struct Playbook {
  ByName<Key> keys;
  ByName<Play> plays;
};

Sentence read_sentence(const Json& json, const Json& shared) {
  if (json.is_string()) return {.text = json.get<std::string>()};
  if (json.contains("use")) return read_sentence(shared.at(json.at("use").get<std::string>()), shared);
  return {.text = json.at("text").get<std::string>(),
          .since = json.value("since", ""),
          .before = json.value("before", ""),
          .needs = json.value("if", std::vector<std::string>{}),
          .unless = json.value("unless", std::vector<std::string>{})};
}

Playbook read_playbook() {
  const Json json = Json::parse(embedded::playbook_json());
  Playbook book;
  for (const auto& [id, key] : json.at("keys").get_ref<const Json::object_t&>()) {
    book.keys[id] = {key.at("name").get<std::string>(), key.value("since", ""), key.value("old_name", ""),
                     key.value("renamed_in", "")};
  }
  const auto sentences = [&](const Json& play, const char* list) {
    std::vector<Sentence> read;
    for (const Json& one : play.value(list, Json::array()))
      read.push_back(read_sentence(one, json.at("shared")));
    return read;
  };
  for (const auto& [id, play] : json.at("plays").get_ref<const Json::object_t&>()) {
    book.plays[id] = {sentences(play, "actions"), sentences(play, "will_not_help")};
  }
  return book;
}

const Playbook& playbook() {
  static const Playbook kBook = read_playbook();
  return kBook;
}

std::optional<Version> parse_version(const std::string& text) {
  // 1.17-vvr-8.0.5
  static const RE2 kVersion(R"(^(\d+)\.(\d+))");
  Version version;
  if (!RE2::PartialMatch(text, kVersion, &version.first, &version.second)) return std::nullopt;
  return version;
}

// Words the playbook's sentences for one job.
class Adviser {
 public:
  explicit Adviser(const Circumstances& circumstances)
      : circumstances_(circumstances), version_(parse_version(circumstances.flink_version)) {}

  void append(const std::vector<Sentence>& sentences, std::vector<std::string>& to) const {
    for (const Sentence& sentence : sentences) {
      if (!applies(sentence)) continue;
      std::optional<std::string> text = fill(sentence.text);
      if (text && std::ranges::find(to, *text) == to.end()) to.push_back(std::move(*text));
    }
  }

 private:
  // An unknown version counts as the latest.
  bool older_than(const std::string& release) const { return version_ && version_ < parse_version(release); }

  std::optional<std::string> value(std::string_view name) const {
    const auto found = circumstances_.values.find(name);
    if (found == circumstances_.values.end() || found->second.empty()) return std::nullopt;
    return found->second;
  }

  bool applies(const Sentence& sentence) const {
    const auto holds = [&](const std::string& name) {
      return circumstances_.facts.contains(name) || value(name);
    };
    return std::ranges::all_of(sentence.needs, holds) && std::ranges::none_of(sentence.unless, holds) &&
           !older_than(sentence.since) && (sentence.before.empty() || older_than(sentence.before));
  }

  std::optional<std::string> spell(const Key& key) const {
    if (older_than(key.since)) return std::nullopt;
    if (!version_ && !key.old_name.empty()) {
      return fmt::format("`{}` (`{}` before Flink {})", key.name, key.old_name, key.renamed_in);
    }
    return fmt::format("`{}`", older_than(key.renamed_in) ? key.old_name : key.name);
  }

  std::optional<std::string> expand(std::string_view placeholder) const {
    constexpr std::string_view kKey = "key:";
    if (placeholder.starts_with(kKey))
      return spell(playbook().keys.at(std::string(placeholder.substr(kKey.size()))));
    const std::size_t bar = placeholder.find('|');
    std::optional<std::string> text = value(placeholder.substr(0, bar));
    if (!text && bar != std::string_view::npos) text = placeholder.substr(bar + 1);
    return text;
  }

  // Unset if the text needs a value that is missing, or a key that this Flink lacks.
  std::optional<std::string> fill(std::string_view text) const {
    std::string filled;
    for (std::size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
      const std::size_t close = text.find('}', open);
      const std::optional<std::string> part = expand(text.substr(open + 1, close - open - 1));
      if (!part) return std::nullopt;
      filled.append(text.substr(0, open)).append(*part);
      text.remove_prefix(close + 1);
    }
    return filled.append(text);
  }

  const Circumstances& circumstances_;
  std::optional<Version> version_;
};

}  // namespace

bool has_play(std::string_view id) { return playbook().plays.contains(id); }

std::vector<std::string> play_ids() {
  std::vector<std::string> ids;
  for (const auto& [id, play] : playbook().plays) ids.push_back(id);
  return ids;
}

std::vector<std::string> key_spellings(std::string_view key) {
  const Key& found = playbook().keys.at(std::string(key));
  if (found.old_name.empty()) return {found.name};
  return {found.name, found.old_name};
}

void advise(Finding& finding, std::string_view id, const Circumstances& circumstances) {
  const auto play = playbook().plays.find(id);
  if (play == playbook().plays.end()) return;
  const Adviser adviser(circumstances);
  adviser.append(play->second.actions, finding.actions);
  adviser.append(play->second.will_not_help, finding.will_not_help);
}

}  // namespace tmprof
