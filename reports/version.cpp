#include "reports/version.h"

namespace tmprof {

std::string generator() { return "tmprof " TMPROF_VERSION; }
std::string signature() { return std::string(kSignature) + TMPROF_VERSION; }

}  // namespace tmprof
