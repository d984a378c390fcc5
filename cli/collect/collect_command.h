#pragma once

#include "cli/command.h"

namespace tmprof {

Command collect_command();

}  // namespace tmprof
