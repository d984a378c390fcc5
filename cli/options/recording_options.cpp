#include "cli/options/recording_options.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <fstream>
#include <map>

#include "collect/http/http_client.h"
#include "parsers/text/scan.h"
#include "reports/privacy/credentials.h"

namespace tmprof {
namespace {

constexpr std::int64_t kMostConcurrency = 64;

// "1.5m" as a count of the smallest of `units`, or nothing.
std::optional<double> parse_quantity(const std::string& text, const std::map<std::string, double>& units) {
  double number = 0;
  std::string unit;
  if (!RE2::FullMatch(text, R"((\d+(?:\.\d+)?) ?([A-Za-z]*))", &number, &unit)) return std::nullopt;
  unit = scan::lower_case(unit);
  return units.contains(unit) ? std::optional(number * units.at(unit)) : std::nullopt;
}

void add_file_option(CLI::App& command, const std::string& name, std::string& target,
                     const std::string& help) {
  const auto store = [&target](const std::string& path) {
    if (!std::ifstream(path)) throw UsageError("cannot read " + path);
    target = path;
  };
  add_parsed_option(command, name, store, help)->type_name("FILE");
}

}  // namespace

collect::Millis parse_duration_option(const std::string& text) {
  const auto ms =
      parse_quantity(text, {{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"m", 60e3}, {"min", 60e3}, {"h", 3600e3}});
  if (!ms || *ms < 10 || *ms > 24 * 3600e3) {
    throw UsageError(fmt::format("'{}' is not a time from 10ms to 24h, such as 500ms, 30s or 2m", text));
  }
  return collect::Millis(static_cast<std::int64_t>(*ms));
}

std::uintmax_t parse_size_option(const std::string& text, const std::string& largest) {
  constexpr double k = 1024, m = k * k, g = m * k;
  const std::map<std::string, double> units{{"", 1},   {"k", k}, {"kb", k}, {"m", m},
                                            {"mb", m}, {"g", g}, {"gb", g}};
  const auto bytes = parse_quantity(text, units);
  if (!bytes || bytes > parse_quantity(largest, units) || (*bytes > 0 && *bytes < k)) {
    throw UsageError(fmt::format("'{}' is not 0 or a size from 1K to {}, such as 32M", text, largest));
  }
  return static_cast<std::uintmax_t>(*bytes);
}

CLI::Option* add_duration_option(CLI::App& command, const std::string& name, collect::Millis& target,
                                 const std::string& help) {
  const auto store = [&target](const std::string& text) { target = parse_duration_option(text); };
  const auto seconds = target / std::chrono::seconds(1);
  const std::string usual =
      seconds % 60 == 0 ? fmt::format("{}m", seconds / 60) : fmt::format("{}s", seconds);
  return add_parsed_option(command, name, store, fmt::format("{} (default: {})", help, usual))
      ->type_name("TIME");
}

CLI::Option* add_url_option(CLI::App& command, const std::string& name, std::string& target,
                            const std::string& help) {
  const auto store = [&target](const std::string& url) {
    check_url("it", url);
    target = url;
  };
  return add_parsed_option(command, name, store, help)->type_name("URL");
}

void check_url(const std::string& name, const std::string& url) {
  if (collect::is_usable_url(url)) return;
  throw UsageError(
      name +
      " needs an address such as http://jobmanager:8081; give credentials with --user or --token, "
      "and write any other @ as %40");
}

void add_recording_options(CLI::App& command, collect::Options& options) {
  collect::Endpoint& endpoint = options.endpoint;
  options.mask = mask_credentials;
  const auto set_interval = [&options](const std::string& text) {
    options.interval = parse_duration_option(text);
  };
  const auto set_log_size = [&options](const std::string& text) {
    options.max_log_bytes = parse_size_option(text, "1G");
  };

  command.add_option("--job", options.job, "Only this job (default: every job that has not ended)")
      ->type_name("ID|NAME");
  add_duration_option(command, "--duration", options.duration, "How long to record");
  add_parsed_option(
      command, "--interval", set_interval,
      "Time between thread dumps of a JVM, whatever they cost (default: 2s, or as much longer as keeps "
      "it stopped for at most 2% of the time)")
      ->type_name("TIME");
  command.add_flag("--profile", options.flink_profiler,
                   "Run the profiler that Flink ships too (1.19 or later)");
  command.add_option("--user", endpoint.user, "Basic credentials; safer in TMPROF_USER")
      ->type_name("NAME:PASSWORD");
  command.add_option("--token", endpoint.token, "A bearer token; safer in TMPROF_TOKEN")->type_name("TOKEN");
  add_file_option(command, "--cacert", endpoint.ca_file, "Trust the certificates in this PEM file");
  add_file_option(command, "--cert", endpoint.certificate_file, "A client certificate (PEM), for mutual TLS");
  add_file_option(command, "--key", endpoint.key_file, "Its private key, unless --cert holds it");
  add_duration_option(command, "--timeout", options.timeout, "Longest wait for one reply or dump");
  command.add_option("--concurrency", options.concurrency, "Most requests or dumps at once (default: 4)")
      ->type_name("N")
      ->transform(whole_number(1, kMostConcurrency));
  add_parsed_option(
      command, "--max-log-size", set_log_size,
      fmt::format("Most to keep of each log; 0 for no logs (default: {}M)", options.max_log_bytes >> 20))
      ->type_name("SIZE");
}

void settle_credentials(collect::Endpoint& endpoint) {
  if (endpoint.user.empty() && endpoint.token.empty()) {
    if (const char* user = std::getenv("TMPROF_USER")) endpoint.user = user;
    if (const char* token = std::getenv("TMPROF_TOKEN")) endpoint.token = token;
  }
  if (!endpoint.user.empty() && !endpoint.token.empty()) throw UsageError("give a user or a token, not both");
  if (!endpoint.user.empty() && endpoint.user.find(':') == std::string::npos) {
    throw UsageError("the user must be given as NAME:PASSWORD");
  }
  endpoint.token.erase(endpoint.token.find_last_not_of("\r\n ") + 1);
  if (endpoint.token.find_first_of("\r\n") != std::string::npos)
    throw UsageError("the token has more than one line");
}

}  // namespace tmprof
