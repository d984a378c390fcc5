#pragma once

#include <string>

namespace tmprof {

struct OutputFile {
  std::string path;  // below the output folder
  std::string bytes;
};

}  // namespace tmprof
