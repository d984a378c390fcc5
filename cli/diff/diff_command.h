#pragma once

#include "cli/command.h"

namespace tmprof {

Command diff_command();

}  // namespace tmprof
