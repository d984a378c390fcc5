#pragma once

#include "parsers/file_output.h"
#include "parsers/io/crew.h"
#include "parsers/io/input.h"

namespace tmprof {

// Reads one file that is no longer compressed or an archive, choosing its parser by its content.
void read_content(Input& input, FileOutput& out, Worker& worker);

}  // namespace tmprof
