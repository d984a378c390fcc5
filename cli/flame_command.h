#pragma once

#include "cli/command.h"

namespace tmprof {

Command flame_command();

}  // namespace tmprof
