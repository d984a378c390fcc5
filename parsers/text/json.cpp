#include "parsers/text/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "parsers/model/limits.h"
#include "parsers/model/utf8.h"
#include "parsers/text/scan.h"
#include "parsers/text/strict_json.h"

namespace tmprof {
namespace {

// Where the first document ends, found by its brackets alone.
struct Extent {
  std::size_t size = 0;
  std::string damage;
  // For a damaged one: the text up to `whole`, followed by `closers`, is a document.
  std::size_t whole = 0;
  std::string closers;
};

// The index of the quote that ends the string begun at `open`, or the text's size.
std::size_t string_end(std::string_view text, std::size_t open) {
  for (std::size_t at = open; (at = text.find('"', at + 1)) != std::string_view::npos;) {
    if ((at - 1 - text.find_last_not_of('\\', at - 1)) % 2 == 0) return at;
  }
  return text.size();
}

Extent measure(std::string_view text) {
  Extent extent{.size = text.size(), .damage = "the JSON is cut short"};
  std::string open;
  std::size_t values = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      at = string_end(text, at);
    } else if (c == '}' || c == ']') {
      if (open.size() <= 1) return {.size = at + 1};
      open.pop_back();
      extent.whole = at + 1;
    } else if (c == '{' || c == '[' || c == ',') {
      if (++values > limits::kJsonValues || open.size() > limits::kJsonDepth) {
        extent.damage = fmt::format("the JSON has more than {} values or {} levels", limits::kJsonValues,
                                    limits::kJsonDepth);
        break;
      }
      if (c != ',') open += c == '{' ? '}' : ']';
      extent.whole = c == ',' ? at : at + 1;
    }
  }
  extent.closers.assign(open.rbegin(), open.rend());
  return extent;
}

std::string closed(std::string_view text, const Extent& extent) {
  if (extent.damage.empty()) return std::string(text.substr(0, extent.size));
  return std::string(text.substr(0, extent.whole)) + extent.closers;
}

std::string_view skip_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

bool is_shallow(const nlohmann::json& value, int levels) {
  return !value.is_structured() ||
         (levels > 0 && std::all_of(value.begin(), value.end(),
                                    [&](const auto& item) { return is_shallow(item, levels - 1); }));
}

}  // namespace

bool opens_json_document(std::string_view text) {
  using scan::starts;
  if (scan::take(text, "{")) return starts(skip_space(text), "\"") || starts(skip_space(text), "}");
  return scan::take(text, "[") && (starts(skip_space(text), "{") || starts(skip_space(text), "]"));
}

std::size_t find_json_document(std::string_view text) {
  // Room for a prompt, curl's progress meter and the headers of `curl -iv`.
  constexpr int kPreambleLines = 60;
  std::size_t at = 0;
  for (int lines = 0; at != scan::npos && lines < kPreambleLines; ++lines) {
    at = text.find_first_not_of(" \t\r\n", at);
    if (at == scan::npos || opens_json_document(text.substr(at))) return at;
    at += scan::before(scan::before(text.substr(at), '\n'), '\r').size();
  }
  return scan::npos;
}

JsonDocument peek_json_document(Input& input) {
  for (std::size_t size = 16 * limits::kKiB;; size = std::min(size * 4, limits::kJsonBytes)) {
    const std::string_view text = input.peek(size);
    const bool may_go_on = text.size() == size && measure(text).size == size;
    if (may_go_on && size < limits::kJsonBytes) continue;
    JsonDocument document = parse_json(text);
    if (may_go_on)
      document.damage = fmt::format("the JSON is larger than {} MiB", limits::kJsonBytes / limits::kMiB);
    return document;
  }
}

std::string describe_damage(const JsonDocument& document, std::uint64_t start) {
  return fmt::format("{} at byte {}; what precedes it was read", document.damage, start + document.damage_at);
}

std::string json_string(std::string_view text) { return nlohmann::json(valid_utf8(text)).dump(); }

std::string Json::dump() const {
  constexpr int kMostLevels = 100;  // the library recurses
  return value_ != nullptr && is_shallow(*value_, kMostLevels) ? value_->dump() : "";
}

JsonDocument parse_json(std::string_view text) {
  const Extent extent = measure(text);
  JsonDocument document{.size = extent.size, .damage = extent.damage, .damage_at = extent.whole};
  const std::string whole = valid_utf8(closed(text, extent));
  try {
    document.value = std::make_shared<nlohmann::json>(parse_strict_json(whole));
  } catch (const nlohmann::json::parse_error& error) {
    document.damage = "the JSON is damaged";
    document.damage_at = std::min(error.byte, extent.size);
    const std::string_view sound = std::string_view(whole).substr(0, error.byte - 1);
    document.value = std::make_shared<nlohmann::json>(
        nlohmann::json::parse(closed(sound, measure(sound)), nullptr, false));
  } catch (const nlohmann::json::out_of_range&) {
    document.damage = "the JSON holds a number that is too large";
  }
  return document;
}

Json::operator bool() const { return value_ != nullptr && !value_->is_null(); }
bool Json::is_array() const { return value_ != nullptr && value_->is_array(); }
bool Json::is_object() const { return value_ != nullptr && value_->is_object(); }
bool Json::has(std::string_view key) const { return (*this)[key].value_ != nullptr; }

Json Json::operator[](std::string_view key) const {
  if (!is_object()) return {};
  const auto found = value_->find(key);
  return found == value_->end() ? Json() : Json(&*found);
}

Json Json::front() const { return is_array() && !value_->empty() ? Json(&value_->front()) : Json(); }

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  if (!is_array()) return items;
  items.reserve(value_->size());
  for (const nlohmann::json& item : *value_) items.emplace_back(&item);
  return items;
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
  std::vector<std::pair<std::string_view, Json>> members;
  if (!is_object()) return members;
  for (const auto& [key, member] : value_->get_ref<const nlohmann::json::object_t&>()) {
    members.emplace_back(key, Json(&member));
  }
  return members;
}

std::string_view Json::text() const {
  if (value_ == nullptr || !value_->is_string()) return {};
  return value_->get_ref<const std::string&>();
}

std::optional<double> Json::number() const {
  if (value_ != nullptr && value_->is_number()) return value_->get<double>();
  const std::string_view digits = text();
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

std::optional<std::int64_t> Json::count() const {
  const auto value = number();
  if (!value || *value < 0 || *value > 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::optional<bool> Json::flag() const {
  if (value_ == nullptr || !value_->is_boolean()) return std::nullopt;
  return value_->get<bool>();
}

}  // namespace tmprof
