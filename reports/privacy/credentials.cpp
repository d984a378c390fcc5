#include "reports/privacy/credentials.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace tmprof {
namespace {

// How the name of a secret ends.
#define SECRET_NAME                                                                                  \
  "(?:pass(?:word|wd|phrase)|\\bpass|pwd|secret|token|credentials?|signature|\\bsig|cookie|\\bauth|" \
  "authorization|user[._-]info|(?:api|access|secret|private|account|license|sas)[._-]?key(?:[._-]?id)?)"
#define QUOTED R"((?:"[^"]*"?|'[^']*'?))"

struct Mask {
  RE2 pattern;  // what its first group matches stays
  const char* rewrite = R"(\1***)";
};

const auto& masks() {
  static const std::array<Mask, 10> all{{
      // jdbc:mysql://app:s3cr3t@db:3306/orders. A password may hold / and @, but a port is none.
      {R"((://)(?:[^\s/@:]*:\d*[^\d\s/?]\S*|[^\s/@:]*:\d*|[^\s/?@:]+)@)", R"(\1***@)"},
      // jdbc:oracle:thin:scott/tiger@db:1521
      {R"((jdbc:oracle:\w+:)[^\s@]+@)", R"(\1***@)"},
      // Authorization: Basic YWxhZGRpbjpvcGVu
      {R"((?i)(authorization["']?\s*[=:]\s*["'\[]?)(?:basic|bearer|digest|negotiate|token|apikey) [^\s"'\],]+)"},
      // Bearer mF_9.B5f-4.1JqM
      {R"((\b[Bb]earer )[\w.~+/=-]{8,})"},
      // -Ds3.secret-key=abc, ?password=abc&ssl=true, 'password' = 'a b'
      {"(?i)(" SECRET_NAME R"(\\?["']?\s*=\s*)(?:)" QUOTED R"(|[^\s&;=][^\s&;]*))"},
      // ?key=abc, fs.azure.account.key.shop.blob.core.windows.net=abc
      {R"((?i)([?&]key=|account\.key\.[\w.-]+\s*[=:]\s*)[^\s&;]+)"},
      // "password": "a b", s3.secret-key: abc
      {"(?i)(" SECRET_NAME R"(\\?["']?\s*:\s*)(?:)" QUOTED R"(|\S+))"},
      // --password abc
      {R"((?i)((?:^|\s)--[\w.-]*)" SECRET_NAME R"(\s+)(?:)" QUOTED R"(|[^\s-]\S*))"},
      // AKIAIOSFODNN7EXAMPLE
      {R"(()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b)"},
      // eyJhbGciOiJub25lIn0.eyJzdWIiOiJqb2UifQ.c2ln
      {R"(()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"},
  }};
  return all;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool names_a_secret(std::string_view text) {
  constexpr std::array<std::string_view, 11> kWords{"pass", "pwd",    "secret", "token", "credential", "sig",
                                                    "auth", "cookie", "key",    "info",  "bearer"};
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(c | 0x20);
  return std::ranges::any_of(kWords, [&](std::string_view word) { return contains(lower, word); });
}

}  // namespace

bool may_hold_credentials(std::string_view text) {
  const bool may_assign = std::ranges::any_of(text, [](char c) { return c == '=' || c == ':' || c == ' '; });
  return (may_assign && (contains(text, "@") || names_a_secret(text))) || contains(text, "AKIA") ||
         contains(text, "ASIA") || contains(text, "eyJ");
}

std::string mask_credentials(std::string text) {
  if (!may_hold_credentials(text)) return text;
  // Names that only look like a key and its value step aside while the patterns run:
  // `Sink: access_token: Writer`, `Tokenizer::token::next`, `(using password: YES)`, and Flink's own
  // `pekko.tcp://flink@jobmanager`.
  static const RE2 harmless(R"((\w):( (?:Writer\b|Committer\b|YES\)|NO\))|:|//flink@))");
  constexpr std::string_view kAside = "\xef\xb7\x90";  // U+FDD0, which Unicode keeps for such use
  const bool stepped_aside =
      RE2::GlobalReplace(&text, harmless, std::string("\\1").append(kAside).append("\\2")) > 0;
  for (const Mask& mask : masks()) RE2::GlobalReplace(&text, mask.pattern, mask.rewrite);
  if (stepped_aside) {
    static const RE2 aside{std::string(kAside)};
    RE2::GlobalReplace(&text, aside, ":");
  }
  return text;
}

}  // namespace tmprof
