#include "cli/collect/rest/flink_api.h"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "cli/collect/interrupt.h"

namespace tmprof::collect {
namespace {

using Outcome = HttpResult::Outcome;

constexpr std::array kRetryPauses{Millis{250}, Millis{1'000}};
constexpr std::size_t kLargestJson = std::size_t{64} << 20;
constexpr std::size_t kLongestComplaint = 160;
// A download may take this many time-outs, as long as bytes keep coming.
constexpr int kDownloadTimeouts = 8;
// Once the JobManager is gone, hundreds of requests need not each wait to find that out.
constexpr int kSilencesToGiveUp = 9;

std::string describe_status(const HttpResult& result) {
  if (result.status == 401 || result.status == 403) {
    return fmt::format("HTTP {}: the server wants other credentials (see --user and --token)", result.status);
  }
  // {"errors":["Internal server error.","<Exception on server side:\njava.util.concurrent.TimeoutException
  // ...
  const auto errors = Field::parse(result.error_body).value_or(Field{})["errors"].items();
  const std::string complaint = errors.empty() ? "" : errors.front().text();
  // A 404 repeats the path, which would make one sentence for each vertex.
  if (complaint.empty() || result.status == 404) return fmt::format("HTTP {}", result.status);
  return fmt::format("HTTP {}: {}", result.status,
                     complaint.substr(0, std::min(complaint.find('\n'), kLongestComplaint)));
}

bool may_pass(const Reply& reply) {
  return reply.outcome == Outcome::Broken || (reply.status >= 502 && reply.status <= 504);
}

}  // namespace

std::optional<Field> Field::parse(const std::string& text) {
  auto value = std::make_shared<const nlohmann::json>(nlohmann::json::parse(text, nullptr, false));
  return value->is_structured() ? std::optional(Field(std::move(value))) : std::nullopt;
}

Field Field::operator[](const char* key) const {
  if (!value_ || !value_->contains(key) || value_->at(key).is_null()) return {};
  return Field({value_, &value_->at(key)});
}

std::vector<Field> Field::items() const {
  std::vector<Field> items;
  if (!value_ || !value_->is_array()) return items;
  for (const nlohmann::json& item : *value_) items.push_back(Field({value_, &item}));
  return items;
}

std::string Field::text() const { return value_ && value_->is_string() ? value_->get<std::string>() : ""; }

std::int64_t Field::number() const {
  constexpr double kExactUpTo = 1LL << 53;
  const double number = value_ && value_->is_number() ? value_->get<double>() : 0;
  return std::abs(number) <= kExactUpTo ? static_cast<std::int64_t>(number) : 0;
}

Route Route::operator/(const std::string& segment) const {
  Route longer = *this;
  longer.segments_.push_back(segment);
  return longer;
}

std::string Route::url_path() const {
  std::string path;
  for (const std::string& segment : segments_) path += "/" + escape_segment(segment);
  return path;
}

std::string Route::file_stem() const {
  std::string stem = "rest";
  for (const std::string& segment : segments_) stem += "/" + safe_name(segment);
  return stem;
}

FlinkApi::FlinkApi(const Options& options, Recording& recording)
    : options_(options), recording_(recording), http_(options) {}

Reply FlinkApi::get(const Route& route, const std::string& query) {
  Reply reply = get_once(route, query);
  for (const Millis pause : kRetryPauses) {
    if (may_pass(reply) && rest_for(pause)) reply = get_once(route, query);
  }
  return reply;
}

Reply FlinkApi::get_once(const Route& route, const std::string& query) {
  return exchange_json(route, query, {});
}

Reply FlinkApi::post(const Route& route, const std::string& json) { return exchange_json(route, {}, json); }

std::optional<std::string> FlinkApi::download(const Route& route, LogExcerpt& excerpt) {
  std::int64_t size = 0;
  const auto take = [&](std::string_view block) {
    excerpt.append(block);
    size += std::ssize(block);
    return size <= kLargestDownload;
  };
  return send(route,
              {.path = route.url_path(), .time_limit = kDownloadTimeouts * options_.timeout, .on_data = take})
      .failure;
}

Field FlinkApi::keep(const Route& route, const Reply& reply, const std::string& what,
                     const std::string& whose) {
  if (reply.failure) {
    recording_.miss(what, whose, *reply.failure);
  } else {
    recording_.save_reading(route.file_stem(), reply.body);
  }
  return reply.json;
}

Reply FlinkApi::send(const Route& route, const HttpRequest& request) {
  if (silences_ >= kSilencesToGiveUp) return {"the JobManager stopped answering", Outcome::Failed};
  const HttpResult result = http_.send(request);
  const bool silent =
      result.outcome == Outcome::TimedOut || (result.outcome == Outcome::Broken && result.status == 0);
  if (!silent) {
    silences_ = 0;
  } else if (!route.url_path().starts_with("/taskmanagers/")) {
    ++silences_;
  }
  Reply reply{.outcome = result.outcome, .status = result.status};
  if (result.outcome != Outcome::Ok) {
    reply.failure = result.outcome == Outcome::ErrorStatus ? describe_status(result) : result.reason;
  }
  return reply;
}

Reply FlinkApi::exchange_json(const Route& route, const std::string& query, const std::string& post_json) {
  std::string body;
  const auto take = [&](std::string_view block) { return body.append(block).size() <= kLargestJson; };
  Reply reply =
      send(route, {route.url_path() + (query.empty() ? "" : "?" + query), post_json, options_.timeout, take});
  if (reply.failure) return reply;
  if (const auto json = Field::parse(body)) {
    reply.json = *json;
    reply.body = std::move(body);
  } else if (body.empty() || body.starts_with('{') || body.starts_with('[')) {
    reply = {"the reply was cut off", Outcome::Broken};
  } else {
    reply = {"the reply is not JSON; it may be a login page", Outcome::Failed};
  }
  return reply;
}

}  // namespace tmprof::collect
