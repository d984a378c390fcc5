// Diagnoses built by hand, so that these tests do not move with the analyzer's wording.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/model/diagnosis.h"

namespace tmprof::test {

// A synchronous HTTP call, with something for every section of the page.
Diagnosis example_diagnosis();

// The same with `text` added to every string, frame and thread.
Diagnosis diagnosis_holding(const std::string& text);

// Adds `outer;inner` to the view's last set. A frame's owner follows from its start (com.example, org.apache,
// java), `name:12` has a line, and `!name` is the frame that the verdict blames.
void add_sample(StackView& view, std::uint32_t thread, std::string_view stack, std::uint64_t weight,
                bool idle = false);
// One thread without a name, and one empty set.
StackView empty_view();

// Compares with golden/NAME, or rewrites that file if TMPROF_UPDATE_GOLDENS=1.
void check_golden(const std::string& name, std::string text);

}  // namespace tmprof::test
