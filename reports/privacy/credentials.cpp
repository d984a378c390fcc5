#include "reports/privacy/credentials.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "parsers/text/scan.h"

namespace tmprof {
namespace {

// How the name of a secret ends.
#define SECRET_NAME                                                                                  \
  "(?:pass(?:word|wd|phrase)|\\bpass|pwd|secret|token|credentials?|signature|\\bsig|cookie|\\bauth|" \
  "authorization|user[._-]info|(?:api|access|secret|private|account|license|sas)[._-]?key(?:[._-]?id)?)"
#define QUOTED R"((?:"[^"]*"?|'[^']*'?))"

struct Mask {
  // Whatever the pattern matches holds one of these, in some case. Compiling all would take milliseconds.
  std::array<std::string_view, 2> clues;
  LazyRE2 pattern;  // what its first group matches stays
  const char* rewrite = R"(\1***)";
};

const auto& masks() {
  static const std::array<Mask, 18> all{{
      // jdbc:mysql://app:s3cr3t@db:3306/orders. A password may hold / and @, but a port is none.
      {{"@"}, {R"((://)(?:[^\s/@:]*:\d*[^\d\s/?]\S*|[^\s/@:]*:\d*|[^\s/?@:]+)@)"}, R"(\1***@)"},
      // jdbc:oracle:thin:scott/tiger@db:1521
      {{"jdbc:oracle:"}, {R"((jdbc:oracle:\w+:)[^\s@]+@)"}, R"(\1***@)"},
      // Authorization: Basic YWxhZGRpbjpvcGVu
      {{"authorization"},
       {R"((?i)(authorization["']?\s*[=:]\s*["'\[]?)(?:basic|bearer|digest|negotiate|token|apikey) [^\s"'\],]+)"}},
      // Bearer mF_9.B5f-4.1JqM
      {{"bearer"}, {R"((?i)(\bbearer(?:\s+|%20))[\w.~+/=%-]+)"}},
      // <password>abc</password>, <db:apiKey type="x">abc</db:apiKey>
      {{"<"},
       {"(?i)(<[\\w:.-]*" SECRET_NAME R"((?:\s[^<>]*)?>\s*)(?:<!\[CDATA\[.*?\]\]>|[^<]*)(</|$))"},
       R"(\1***\2)"},
      // <name>fs.s3a.secret.key</name><value>abc</value>, <property name="password" value="abc"/>
      {{"</name>"}, {"(?i)(" SECRET_NAME R"(</name>\s*<value>)[^<]*)"}},
      // {"key": "s3.secret-key", "value": "abc"}
      {{"value"}, {"(?i)(" SECRET_NAME R"(\\?["'],?\s*\\?"?value\\?"?\s*[=:]\s*))" QUOTED}},
      // IDENTIFIED BY 'abc', IDENTIFIED WITH sha256_password AS 'abc', CREATE ROLE app PASSWORD 'abc'
      {{"password", "identified"},
       {R"((?i)(\bidentified\s+(?:with\s+\w+\s+)?(?:by|as)\s+(?:password\s+)?|\bpassword\s+))" QUOTED}},
      // IDENTIFIED BY abc, but not "a job is identified by its id"
      {{"identified by"}, {R"((\bIDENTIFIED BY (?:PASSWORD )?)[^\s;]+)"}},
      // password%3Dabc%26ssl%3Dtrue, %22password%22%3A%22abc%22
      {{"%"}, {"(?i)(" SECRET_NAME R"((?:%(?:25)?2[27])?%(?:25)?3[ad])(?:[^\s&%]|%[^2\s]|%2[^6\s])+)"}},
      // jdbc%3Amysql%3A%2F%2Fapp%3Aabc%40db
      {{"%3a%2f%2f"}, {R"((?i)(%3a%2f%2f)[^\s&]+%40)"}, R"(\1***%40)"},
      // Loading configuration property: s3.access-key, abc
      {{"property: "}, {R"((?i)(property: [\w.-]*)" SECRET_NAME R"(, )\S.*)"}},
      // -Ds3.secret-key=abc, ?password=abc&ssl=true, 'password' = 'a b', PASSWORD => abc
      {{"="}, {"(?i)(" SECRET_NAME R"(\\?["']?\s*(?:=>|=&gt;|:=|=)\s*)(?:)" QUOTED R"(|[^\s&;=][^\s&;]*))"}},
      // ?key=abc, fs.azure.account.key.shop.blob.core.windows.net=abc
      {{"key"}, {R"((?i)([?&]key=|account\.key\.[\w.-]+\s*[=:]\s*)[^\s&;]+)"}},
      // "password": "a b", s3.secret-key: abc
      {{":"}, {"(?i)(" SECRET_NAME R"(\\?["']?\s*:\s*)(?:)" QUOTED R"(|[^\s=]\S*))"}},
      // --password abc
      {{"--"}, {R"((?i)((?:^|\s)--[\w.-]*)" SECRET_NAME R"(\s+)(?:)" QUOTED R"(|[^\s-]\S*))"}},
      // AKIAIOSFODNN7EXAMPLE
      {{"akia", "asia"}, {R"(()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b)"}},
      // eyJhbGciOiJub25lIn0.eyJzdWIiOiJqb2UifQ.c2ln
      {{"eyj"}, {R"(()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"}},
  }};
  return all;
}

using scan::contains;

bool names_a_secret(std::string_view text) {
  constexpr std::array<std::string_view, 12> kWords{"pass",       "pwd",  "secret", "token",
                                                    "credential", "sig",  "auth",   "cookie",
                                                    "key",        "info", "bearer", "identified"};
  const std::string lower = scan::lower_case(text);
  return std::ranges::any_of(kWords, [&](std::string_view word) { return contains(lower, word); });
}

}  // namespace

bool is_secret_name(const std::string& name) {
  static const RE2 ending("(?i)" SECRET_NAME "$");
  return RE2::PartialMatch(name, ending);
}

bool may_hold_credentials(std::string_view text) {
  const bool may_assign =
      any_byte(text, [](auto c) { return c == '=' || c == ':' || c == ' ' || c == '>' || c == '%'; });
  return (may_assign && (contains(text, "@") || contains(text, "%40") || names_a_secret(text))) ||
         contains(text, "AKIA") || contains(text, "ASIA") || contains(text, "eyJ");
}

std::string mask_credentials(std::string text) {
  if (!may_hold_credentials(text)) return text;
  // Names that only look like a key and its value step aside while the patterns run:
  // `Sink: access_token: Writer`, `Tokenizer::token::next`, `(using password: YES)`, `no bearer token`, and
  // Flink's own `pekko.tcp://flink@jobmanager`.
  static const RE2 harmless(R"((\w)(: (?:Writer\b|Committer\b|YES\)|NO\))|::))");
  static const RE2 flink_user("(:)(//flink@)");
  static const RE2 prose(R"((?i)(\bbearer)( (?:tokens?|auth\w*|scheme|header)(?:$|[\s,:]|\.$|\. )))");
  constexpr std::string_view kAside = "\xef\xb7\x90";  // U+FDD0, which Unicode keeps for such use
  const std::string parted = std::string("\\1").append(kAside).append("\\2");
  const bool stepped_aside = RE2::GlobalReplace(&text, harmless, parted) +
                                 RE2::GlobalReplace(&text, prose, parted) +
                                 RE2::GlobalReplace(&text, flink_user, parted) >
                             0;
  const std::string lower = scan::lower_case(text);
  const auto is_there = [&](std::string_view clue) { return !clue.empty() && contains(lower, clue); };
  for (const Mask& mask : masks()) {
    if (std::ranges::any_of(mask.clues, is_there)) RE2::GlobalReplace(&text, *mask.pattern, mask.rewrite);
  }
  if (stepped_aside) {
    static const RE2 aside{std::string(kAside)};
    RE2::GlobalReplace(&text, aside, "");
  }
  return text;
}

}  // namespace tmprof
