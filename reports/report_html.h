#pragma once

#include <string>

#include "analyzer/model/diagnosis.h"
#include "reports/flame/function_stacks.h"

namespace tmprof {

// `stacks` are those of diagnosis.stacks, unfolded.
std::string render_html(const Diagnosis& diagnosis, const FunctionStacks& stacks);

}  // namespace tmprof
