#pragma once

#include <string>

#include "parsers/output/symbol_writer.h"
#include "parsers/pipeline/block.h"

namespace tmprof {

// What the beginning of a file says of all its lines.
struct TextTraits {
  Envelope envelope;
  bool collapsed = false;
  bool has_signatures = false;
};

// `year` is for times that have none.
TextTraits traits_of(std::string head, int year);

// Does all the work on a block that needs no context, so that blocks can be lexed side by side: it takes
// off the envelope, finds the lines, interns frames, reads GC records, and sets aside lines that say nothing.
void lex(Block& block, const TextTraits& traits, Worker& worker);

}  // namespace tmprof
