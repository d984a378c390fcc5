#include "analyzer/catalogue/catalogue.h"

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "embedded/catalogue_files.h"
#include "parsers/text/strict_json.h"

namespace tmprof {
namespace {

using Json = nlohmann::json;

Sentence read_sentence(const Json& json) {
  if (json.is_string()) return {.text = json.get<std::string>()};
  return {.text = json.at("text").get<std::string>(),
          .since = json.value("since", ""),
          .before = json.value("before", ""),
          .needs = json.value("if", std::vector<std::string>{}),
          .unless = json.value("unless", std::vector<std::string>{})};
}

std::vector<Sentence> read_sentences(const Json& json) {
  if (!json.is_array()) return {read_sentence(json)};
  std::vector<Sentence> sentences;
  for (const Json& one : json) sentences.push_back(read_sentence(one));
  return sentences;
}

template <class Item, class Read>
void read_table(const Json& parent, const char* table, ByName<Item>& items, Read read) {
  if (!parent.contains(table)) return;
  for (const auto& [name, json] : parent.at(table).get_ref<const Json::object_t&>()) {
    if (!items.try_emplace(name, read(json)).second)
      throw std::logic_error("The catalogue defines " + name + " twice");
  }
}

ConfigKey read_key(const Json& key) {
  return {key.at("name").get<std::string>(), key.value("since", ""), key.value("old_name", ""),
          key.value("renamed_in", "")};
}

CatalogueEntry read_entry(const Json& json) {
  const auto list = [&](const char* name) {
    return json.contains(name) ? read_sentences(json.at(name)) : std::vector<Sentence>();
  };
  CatalogueEntry entry{list("headline"), list("chain"), list("actions"), list("will_not_help")};
  read_table(json, "phrases", entry.phrases, read_sentences);
  return entry;
}

Catalogue read_catalogue() {
  Catalogue all;
  for (const auto& [path, text] : embedded::catalogue_files()) {
    const Json file = parse_strict_json(text);
    read_table(file, "keys", all.keys, read_key);
    read_table(file, "phrases", all.phrases, read_sentences);
    read_table(file, "findings", all.entries, read_entry);
  }
  return all;
}

}  // namespace

const Catalogue& catalogue() {
  static const auto* const kCatalogue = new Catalogue(read_catalogue());  // never freed: that takes time
  return *kCatalogue;
}

std::vector<std::string> key_spellings(std::string_view key) {
  const ConfigKey& found = catalogue().keys.at(std::string(key));
  if (found.old_name.empty()) return {found.name};
  return {found.name, found.old_name};
}

}  // namespace tmprof
