#include "parsers/model/utf8.h"

#include <utf8.h>

#include <iterator>

#include "parsers/model/byte_search.h"

namespace tmprof {

namespace {

const char* first_invalid(std::string_view bytes) {
  return utf8::find_invalid(bytes.begin() + count_until(bytes, [](auto c) { return c >= 0x80; }),
                            bytes.end());
}

}  // namespace

bool is_utf8(std::string_view bytes) { return first_invalid(bytes) == bytes.end(); }

std::string valid_utf8(std::string_view bytes) {
  std::string text(bytes.begin(), first_invalid(bytes));
  utf8::unchecked::replace_invalid(bytes.begin() + text.size(), bytes.end(), std::back_inserter(text));
  return text;
}

}  // namespace tmprof
