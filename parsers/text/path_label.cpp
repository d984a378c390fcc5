#include "parsers/text/path_label.h"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "parsers/text/scan.h"

namespace tmprof::grouping {
namespace {

bool is_word_byte(char c) {
  return scan::is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c & 0x80) != 0;
}

// A run of letters and digits: `tm12` has the stem `tm` and the digits `12`.
struct Token {
  std::size_t begin = 0, end = 0;
  std::string stem, digits;
};

std::string canonical(std::string_view word) {
  std::string stem = scan::lower_case(word);
  if (stem == "taskmanager" || stem == "taskexecutor" || stem == "taskmgr") return "tm";
  if (stem == "jobmanager" || stem == "standalonesession" || stem == "standalonejob") return "jm";
  return stem;
}

std::vector<Token> tokens_of(std::string_view name) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (!is_word_byte(name[at])) continue;
    const std::size_t begin = at;
    while (at < name.size() && is_word_byte(name[at])) ++at;
    std::size_t split = at;
    while (split > begin && scan::is_digit(name[split - 1])) --split;
    Token token{begin, at, canonical(name.substr(begin, split - begin)),
                std::string(name.substr(split, at - split))};
    if (token.stem == "manager" && !tokens.empty() &&
        (tokens.back().stem == "task" || tokens.back().stem == "job")) {
      token.begin = tokens.back().begin;
      token.stem = canonical(tokens.back().stem + token.stem);
      tokens.pop_back();
    }
    tokens.push_back(std::move(token));
  }
  return tokens;
}

// Words that say what a file holds or when it was taken.
bool is_content_word(std::string_view stem) {
  // clang-format off
  static const std::set<std::string_view> words = {
      "alloc", "ap", "asprof", "async", "bak", "bz", "capture", "captures", "collapsed", "copy", "cpu", "ctimer",
      "current", "dump", "dumps", "err", "file", "flame", "flamegraph", "flamegraphs", "folded", "gc", "gclog", "gclogs",
      "graph", "gz", "h", "hs", "htm", "html", "itimer", "jcmd", "jfr", "json", "jsonl", "jstack", "jstacks", "lock",
      "log", "logs", "out", "output", "pid", "previous", "prof", "profile", "profiler", "profiles", "profiling", "recording",
      "rest", "round", "run", "safepoint", "sample", "samples", "snapshot", "stack", "stacks", "stacktrace",
      "stderr", "stdin", "stdout", "syslog", "t", "tar", "taskmanagers", "td", "tdump", "text", "tgz", "thread",
      "threaddump", "threaddumps", "threads", "top", "txt", "wall", "xz", "zip", "zst"};
  // clang-format on
  return words.contains(stem);
}

// Words that name a JVM only together with a number or another word.
bool is_filler(const Token& token) {
  const std::string& stem = token.stem;
  return token.digits.empty() && (stem == "flink" || stem == "tm" || stem == "java" || stem == "jvm");
}

// Blanks the pattern's first group wherever it matches, and returns the first text so removed.
std::string blank(std::string& name, const RE2& pattern) {
  std::string first;
  re2::StringPiece found;
  for (re2::StringPiece rest(name); RE2::PartialMatch(rest, pattern, &found);) {
    if (first.empty()) first.assign(found.data(), found.size());
    const std::size_t at = found.data() - name.data();
    name.replace(at, found.size(), found.size(), ' ');
    rest = re2::StringPiece(name).substr(at + found.size());
  }
  return first;
}

std::optional<std::uint64_t> number_of(const std::string& digits) {
  std::uint64_t number = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc{})
    return std::nullopt;
  return number;
}

void append_word(std::string& key, std::string_view word) {
  if (word.empty()) return;
  if (!key.empty()) key += '-';
  key += word;
}

// Whether a bare number continues the name before it (tm-1, taskmanager-1-2) or counts a series (tm1-2).
bool continues_name(std::string_view name, const std::vector<Token>& tokens, std::size_t i) {
  const Token& before = tokens[i - 1];
  if (name[tokens[i].begin - 1] == '(') return false;  // a browser's second download: `name (1)`
  if (before.digits.empty()) return true;
  const bool is_hash = std::ranges::any_of(before.stem, scan::is_digit);
  const bool after_attempt =
      i >= 3 && before.stem.empty() && name.substr(tokens[i - 2].begin).starts_with("taskmanager-");
  return is_hash || after_attempt;
}

// Marks the tokens that make up the label.
std::vector<bool> choose_tokens(std::string_view name, const std::vector<Token>& tokens, bool is_folder) {
  std::vector<bool> kept(tokens.size());
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].stem.empty()) {
      kept[i] = !is_content_word(tokens[i].stem);
    } else if (i > 0 && kept[i - 1] && tokens[i].begin == tokens[i - 1].end + 1) {
      kept[i] = is_folder || continues_name(name, tokens, i);
    } else {
      kept[i] = is_folder && i == 0;  // a folder may be named by a process id alone
    }
  }
  return kept;
}

Label label_of_words(std::string_view name, bool is_folder) {
  const std::vector<Token> tokens = tokens_of(name);
  const std::vector<bool> kept = choose_tokens(name, tokens, is_folder);
  Label label;
  bool named = false, numbered = false;
  std::size_t text_end = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (!label.number && token.stem != "bz") label.number = number_of(token.digits);
    if (!kept[i]) continue;
    if (token.stem == "tm") label.role = JvmRole::TaskManager;
    if (token.stem == "jm") label.role = JvmRole::JobManager;
    named = named || !is_filler(token);
    const std::string_view spelled = name.substr(token.begin, token.end - token.begin);
    numbered =
        numbered || (label.role == JvmRole::TaskManager && std::ranges::any_of(spelled, scan::is_digit));
    const bool number_follows = i + 1 < tokens.size() && kept[i + 1] && tokens[i + 1].stem.empty();
    if (!is_filler(token) || number_follows) append_word(label.key, token.stem);
    append_word(label.key, token.digits);
    if (!label.text.empty()) label.text += name[text_end];
    label.text += spelled;
    text_end = token.end;
  }
  if (!named) return {.number = label.number, .role = label.role};
  const bool is_process =
      label.role == JvmRole::JobManager || (label.role == JvmRole::TaskManager && numbered);
  label.kind = is_process ? LabelKind::Process : LabelKind::Word;
  return label;
}

Label label_of(std::string_view original, bool is_folder) {
  // container_e07_1700000000000_0042_01_000003
  static const RE2 container(R"((container_(?:e\d+_)?\d+_\d+_\d+_\d+))", RE2::Latin1);
  // 2026-03-14_09_26_53, 20260314T092653Z, 1773480413000
  static const RE2 date(
      R"((?:^|[^0-9])(20\d\d[-_.]?[01]\d[-_.]?[0-3]\d)"
      R"((?:[-T_ .]?[0-2]\d[-_:.h]?[0-5]\d(?:[-_:.]?[0-5]\d)?Z?)?|1[4-9]\d{8}(?:\d{3})?)(?:$|[^0-9]))",
      RE2::Latin1);
  // 10.0.3.1, ip-10-0-3-1
  static const RE2 address(
      R"((?:^|[^0-9])((?:ip-)?(?:\d{1,3}(?:\.\d{1,3}){3}|[1-9]\d{0,2}(?:[-_](?:0|[1-9]\d{0,2})){3})))"
      R"((?:$|[^0-9]))",
      RE2::Latin1);
  // 14:05, 14h05, 14-05-33
  static const RE2 clock(
      R"((?:^|[^0-9a-z])([0-2]\d(?:[:h][0-5]\d(?::[0-5]\d)?|[-_.][0-5]\d[-_.][0-5]\d))(?:$|[^0-9a-z]))",
      RE2::Latin1);
  // flink-alice-taskexecutor-0-worker7.log
  static const RE2 daemon(R"(^flink-.*-(?:taskexecutor|standalonesession|standalonejob)-\d+-(.+))",
                          RE2::Latin1);

  std::string name(original);
  if (std::string id = blank(name, container); !id.empty()) {
    return {.kind = LabelKind::Process, .text = id, .key = key_of(id)};
  }
  blank(name, date);
  std::string rest = name;
  const std::string ip = blank(rest, address);
  blank(rest, clock);
  Label label = label_of_words(rest, is_folder);
  if (std::string host; ip.empty()) {
    if (RE2::PartialMatch(rest, daemon, &host)) label.host = label_of_words(host, false).key;
    return label;
  }
  label.host = key_of(ip.substr(ip.starts_with("ip-") ? 3 : 0));
  if (label.kind == LabelKind::None) {
    label.text = ip;
  } else {
    label.text = name.find(ip) < name.find(label.text) ? ip + '_' + label.text : label.text + '-' + ip;
  }
  if (label.kind != LabelKind::Process) label.kind = LabelKind::Host;
  append_word(label.key, label.host);
  return label;
}

}  // namespace

std::string_view without_rotation(std::string_view name) {
  // taskmanager.log.2, gc.log.0.current, gc.log.1.gz, taskmanager.log.2026-03-14
  static const RE2 rotated(R"((.*\.(?:log|out|txt))(?:\.[-\d]+|\.current|\.gz|\.zst|\.bz2|\.xz)+)",
                           RE2::Latin1);
  re2::StringPiece stem;
  if (!RE2::FullMatch(re2::StringPiece(name.data(), name.size()), rotated, &stem)) return name;
  return {stem.data(), stem.size()};
}

Label label_of_file(std::string_view name) { return label_of(without_rotation(name), false); }

Label label_of_folder(std::string_view name) { return label_of(name, true); }

bool are_siblings(const Label& a, const Label& b) {
  const auto scheme = [](const std::string& key) {
    return std::string_view(key.begin(), std::ranges::find_if(key, scan::is_digit));
  };
  return a.key != b.key && scheme(a.key) == scheme(b.key);
}

std::vector<std::string> key_words(std::string_view name) {
  std::vector<std::string> words;
  for (Token& token : tokens_of(name)) {
    if (!token.stem.empty()) words.push_back(std::move(token.stem));
    if (!token.digits.empty()) words.push_back(std::move(token.digits));
  }
  return words;
}

std::string key_of(std::string_view name) {
  std::string key;
  for (const std::string& word : key_words(name)) append_word(key, word);
  return key;
}

}  // namespace tmprof::grouping
