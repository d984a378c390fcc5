#include "cli/batch/incident_list.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>
#include <span>

#include "parsers/text/scan.h"
#include "reports/privacy/credentials.h"
#include "reports/text/escape.h"

namespace tmprof {
namespace {

constexpr std::size_t kLongestFolderName = 120;  // bytes; file systems take 255

std::string whole_path(const std::string& source) {
  std::error_code ignored;
  std::string path = std::filesystem::absolute(source, ignored).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

// /data/eu/lag.tar.gz    /results/eu/lag/report.json    /data/eu/lag/tmprof-report
std::string path_without_ending(const std::string& source) {
  static const RE2 ending(R"((?i)([^/])(\.(tar|tgz|tbz2?|txz|tzst|gz|bz2|xz|zst|zip|json))*)"
                          R"((/tmprof-report)?(/report\.json(\.\w+)?)?$)",
                          RE2::Latin1);
  std::string path = whole_path(source);
  RE2::Replace(&path, ending, R"(\1)");
  return path;
}

// Renames the incidents that share a name to their paths below the folder that holds them all.
void tell_apart(std::vector<BatchIncident>& incidents, std::string (*path_of)(const std::string&)) {
  std::ranges::sort(incidents, {}, &BatchIncident::name);
  for (auto first = incidents.begin(); first != incidents.end();) {
    const auto last = std::ranges::upper_bound(first, incidents.end(), first->name, {}, &BatchIncident::name);
    const std::span alike(first, last);
    first = last;
    if (alike.size() == 1) continue;
    std::string shared = path_of(alike.front().source);
    for (BatchIncident& incident : alike) {
      incident.name = path_of(incident.source);
      shared.erase(std::ranges::mismatch(shared, incident.name).in1, shared.end());
    }
    for (BatchIncident& incident : alike) incident.name.erase(0, shared.rfind('/') + 1);
  }
}

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

std::string folder_name(std::string_view name) {
  std::string folder;
  for (const char c : name) {
    const bool continues_character = (static_cast<unsigned char>(c) & 0xC0U) == 0x80;
    if (folder.size() >= kLongestFolderName && !continues_character) break;
    const bool safe = !is_ascii(c) || std::isalnum(c) != 0 || ((c == '.' || c == '-') && !folder.empty());
    folder += safe ? c : '_';
  }
  return folder.empty() ? "_" : folder;
}

// Numbers the repeats of a text. Case is ignored, as some file systems do.
class UniqueTexts {
 public:
  std::string claim(const std::string& text) {
    const std::size_t uses = ++uses_[scan::lower_case(text)];
    return uses == 1 ? text : claim(fmt::format("{}-{}", text, uses));
  }

 private:
  std::map<std::string, std::size_t> uses_;
};

}  // namespace

std::vector<BatchIncident> name_incidents(std::vector<std::string> sources, Naming naming) {
  std::vector<BatchIncident> incidents;
  std::set<std::string> seen;
  for (std::string& source : sources) {
    if (!seen.insert(whole_path(source)).second) continue;
    const std::string path = path_without_ending(source);
    incidents.push_back({std::move(source), naming == Naming::ByNumber
                                                ? fmt::format("incident-{}", incidents.size() + 1)
                                                : path.substr(path.rfind('/') + 1)});
  }
  tell_apart(incidents, path_without_ending);
  tell_apart(incidents, whole_path);
  std::ranges::sort(incidents, [](const BatchIncident& a, const BatchIncident& b) {
    const int order = strverscmp(a.name.c_str(), b.name.c_str());
    return order != 0 ? order < 0 : a.source < b.source;
  });

  UniqueTexts names, folders;
  for (BatchIncident& incident : incidents) {
    incident.name = names.claim(printable(mask_credentials(incident.name)));
    incident.folder = folders.claim(folder_name(incident.name));
  }
  return incidents;
}

}  // namespace tmprof
