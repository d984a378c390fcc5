#include "parsers/text/clock.h"

#include <chrono>

#include "parsers/text/scan.h"

namespace tmprof::scan {
namespace {

// Negative unless there are two digits at `at`.
int two_digits(std::string_view text, std::size_t at) {
  if (at + 2 > text.size() || !is_digit(text[at]) || !is_digit(text[at + 1])) return -1;
  return (text[at] - '0') * 10 + (text[at + 1] - '0');
}

int take_milliseconds(std::string_view& text) {
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || !is_digit(text[1])) return 0;
  int milliseconds = 0;
  text.remove_prefix(1);
  for (int unit = 100; starts_with_digit(text); unit /= 10, text.remove_prefix(1)) {
    milliseconds += unit * (text.front() - '0');
  }
  return milliseconds;
}

std::optional<std::int16_t> take_zone(std::string_view& text) {
  if (take(text, "Z")) return 0;
  if (text.size() < 5 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const std::size_t minutes_at = text[3] == ':' ? 4 : 3;
  const int hours = two_digits(text, 1), minutes = two_digits(text, minutes_at);
  if (hours < 0 || minutes < 0) return std::nullopt;
  const int sign = text[0] == '-' ? -1 : 1;
  text.remove_prefix(minutes_at + 2);
  return static_cast<std::int16_t>(sign * (hours * 60 + minutes));
}

}  // namespace

std::optional<Timestamp> take_timestamp(std::string_view& text) {
  namespace chrono = std::chrono;
  if (!starts_with_date(text) || (text[10] != 'T' && text[10] != ' ')) return std::nullopt;
  const int century = two_digits(text, 0), year = two_digits(text, 2), month = two_digits(text, 5),
            day = two_digits(text, 8), hour = two_digits(text, 11), minute = two_digits(text, 14),
            second = two_digits(text, 17);
  if ((century | year | month | day | hour | minute | second) < 0) return std::nullopt;
  const chrono::year_month_day date = chrono::year(century * 100 + year) / month / day;
  if (!date.ok()) return std::nullopt;
  text.remove_prefix(19);
  const chrono::milliseconds fraction(take_milliseconds(text));
  const auto zone = take_zone(text);
  const auto moment = chrono::sys_days(date) + chrono::hours(hour) +
                      chrono::minutes(minute - zone.value_or(0)) + chrono::seconds(second) + fraction;
  return Timestamp{moment.time_since_epoch().count(), zone};
}

}  // namespace tmprof::scan
