#include "reports/markup/view.h"

#include <kainjow/mustache.hpp>
#include <stdexcept>

#include "parsers/text/scan.h"
#include "reports/text/escape.h"

namespace tmprof {

using Data = kainjow::mustache::data;

namespace {

// Parsing costs more than rendering, and rendering may change the object: so each thread has its own.
kainjow::mustache::mustache& parsed_template(std::string_view text) {
  thread_local std::map<std::string, kainjow::mustache::mustache, std::less<>> known;
  if (const auto found = known.find(text); found != known.end()) return found->second;
  kainjow::mustache::mustache parsed{std::string(text)};
  if (!parsed.is_valid()) throw std::logic_error("a built-in template is broken: " + parsed.error_message());
  parsed.set_custom_escape([](const std::string& value) { return escape_xml(value); });
  return known.emplace(text, std::move(parsed)).first->second;
}

}  // namespace

struct View::Converter {
  // The library copies a value five times, and markup may be megabytes. So it is given the markup's number
  // between two of these, which escaping never lets through.
  static constexpr char kMark = '\1';

  std::vector<std::string_view> markup;
  std::size_t markup_size = 0;

  void expand(std::string_view line, std::string& out) const {
    while (!line.empty()) {
      const std::string_view plain = scan::before(line, kMark);
      out += plain;
      line.remove_prefix(std::min(plain.size() + 1, line.size()));
      if (const auto number = scan::take_integer(line)) out += markup.at(*number);
      scan::take(line, {&kMark, 1});
    }
  }

  // Fills in place, since Data copies all that is handed to it.
  void fill(Data& object, const View& view) {
    for (const auto& [name, text] : view.texts_) object.set(name, text.empty() ? Data(false) : Data(text));
    for (const auto& [name, text] : view.markup_) {
      object.set(name, text.empty() ? Data(false) : Data(kMark + std::to_string(markup.size()) + kMark));
      markup.push_back(text);
      markup_size += text.size();
    }
    for (const auto& [name, items] : view.lists_) {
      object.set("has_" + name, true);
      object.set(name, Data::type::list);
      auto& list = const_cast<kainjow::mustache::list&>(object.get(name)->list_value());
      list.resize(items.size());
      auto slot = list.begin();
      for (const View& item : items) fill(*slot++, item);
    }
  }
};

View& View::text(const std::string& name, std::string_view value) {
  texts_[name] = value;
  return *this;
}

View& View::number(const std::string& name, std::int64_t value) { return text(name, std::to_string(value)); }

View& View::html(const std::string& name, Markup value) {
  markup_[name] = std::move(value.text);
  return *this;
}

View& View::flag(const std::string& name, bool value) { return text(name, value ? "true" : ""); }

View& View::add(const std::string& name) { return lists_[name].emplace_back(); }

Markup View::render(std::string_view mustache) && {
  Data data;
  Converter converter;
  converter.fill(data, *this);
  Markup out;
  out.text.reserve(converter.markup_size + 2 * mustache.size());
  parsed_template(mustache).render(data, [&](const std::string& line) { converter.expand(line, out.text); });
  return out;
}

}  // namespace tmprof
