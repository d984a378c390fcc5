#include "parsers/model/utf8.h"

#include <utf8.h>

#include <iterator>

namespace tmprof {

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  utf8::unchecked::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(text));
  return text;
}

}  // namespace tmprof
