// What the incidents of a batch are called.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tmprof {

struct BatchIncident {
  std::string source;  // the path as it was given
  std::string name;    // unique
  std::string folder;  // for its report: unique, and safe in a path and in a link
};

enum class Naming : std::uint8_t {
  // An archive, its unpacked folder and its report all get one name, with as much of the path as tells it
  // from the others. The list is in the order of names, whatever that of the sources.
  ByPath,
  // incident-1, incident-2, in the order given.
  ByNumber,
};

// A path that is given twice is listed once. Looks at no file.
std::vector<BatchIncident> name_incidents(std::vector<std::string> sources, Naming naming);

}  // namespace tmprof
