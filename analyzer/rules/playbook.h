// What to do about each finding. The text is data, in playbook.json; docs/playbook.md explains each entry.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/finding.h"

namespace tmprof {

// What advice must fit.
struct Circumstances {
  std::string flink_version;  // empty if unknown
  // Settings known to be on (`unaligned`, `rocksdb`) and what the evidence shows (`in_sink`, `sql`).
  std::set<std::string, std::less<>> facts;
  // Fills the text's {placeholders}. A sentence that needs a missing one is left out.
  std::map<std::string, std::string, std::less<>> values;
};

bool has_play(std::string_view id);
std::vector<std::string> play_ids();

// Today's name of a configuration key, then its earlier one if it had any. `key` is an entry of `keys` in
// playbook.json.
std::vector<std::string> key_spellings(std::string_view key);

// Appends the entry's actions, and what will not help, to the finding, leaving out repeats.
void advise(Finding& finding, std::string_view id, const Circumstances& circumstances);

}  // namespace tmprof
