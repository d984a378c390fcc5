// The values that fill a Mustache template from reports/web.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <string_view>

namespace tmprof {

// HTML or SVG in which everything from the input is already escaped.
struct Markup {
  std::string text;
};

// A name that a list's item lacks is looked up in the views around it, so set each name in every item.
class View {
 public:
  // For {{name}}, which escapes it. {{#name}} is entered unless it is empty.
  View& text(const std::string& name, std::string_view value);
  View& number(const std::string& name, std::int64_t value);
  // For {{{name}}}, which does not.
  View& html(const std::string& name, Markup value);
  View& flag(const std::string& name, bool value);
  // A new item of the list {{#name}}. {{#has_name}} is entered, once, if the list has any.
  View& add(const std::string& name);

  Markup render(std::string_view mustache) &&;

 private:
  struct Converter;

  std::map<std::string, std::string> texts_, markup_;
  std::map<std::string, std::list<View>> lists_;
};

}  // namespace tmprof
