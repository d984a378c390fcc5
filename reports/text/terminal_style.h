#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tmprof {

enum class Ink : std::uint8_t { Plain, Bold, Dim, Red, Green, Yellow, Cyan };

struct TerminalStyle {
  bool colour = false;
  std::size_t width = 0;  // columns to wrap at; 0 for none

  std::string paint(std::string_view text, Ink ink) const;
  // A label in a margin of twelve columns and the text beside it, made printable, wrapped and ended.
  std::string row(std::string_view label, std::string_view text, Ink label_ink = Ink::Bold,
                  Ink text_ink = Ink::Plain) const;
};

}  // namespace tmprof
