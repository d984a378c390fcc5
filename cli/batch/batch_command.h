#pragma once

#include "cli/command.h"

namespace tmprof {

Command batch_command();

}  // namespace tmprof
