#pragma once

#include "cli/command.h"

namespace tmprof {

Command report_command();

}  // namespace tmprof
