// Flink's REST API as a source of replies: retried, checked, and saved under their own path.
#pragma once

#include <atomic>
#include <initializer_list>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/collect/logs.h"
#include "cli/collect/recording.h"
#include "cli/collect/rest/http_client.h"

namespace tmprof::collect {

// A place in a parsed reply. Whatever is absent or of another type reads as empty, so that no reply can
// throw.
class Field {
 public:
  Field() = default;
  // Nothing, if the text is not JSON.
  static std::optional<Field> parse(const std::string& text);

  Field operator[](const char* key) const;
  std::vector<Field> items() const;
  std::string text() const;
  std::int64_t number() const;
  bool exists() const { return value_ != nullptr; }

 private:
  explicit Field(std::shared_ptr<const nlohmann::json> value) : value_(std::move(value)) {}

  std::shared_ptr<const nlohmann::json> value_;  // keeps the whole reply alive
};

// The segments of an endpoint's path, as the server spells them.
class Route {
 public:
  Route(std::initializer_list<std::string> segments) : segments_(segments) {}
  Route operator/(const std::string& segment) const;

  std::string url_path() const;
  std::string file_stem() const;  // rest/jobs/<id>/plan

 private:
  std::vector<std::string> segments_;
};

struct Reply {
  std::optional<std::string> failure;
  HttpResult::Outcome outcome = HttpResult::Outcome::Ok;
  long status = 0;
  std::string body;
  Field json;
};

// Safe to use from several threads.
class FlinkApi {
 public:
  FlinkApi(const Options& options, Recording& recording);

  // Tries again after a cut reply and after 502, 503 or 504, which a JobManager gives during a failover.
  Reply get(const Route& route, const std::string& query = {});
  // For requests that cost the cluster something.
  Reply get_once(const Route& route, const std::string& query = {});
  Reply post(const Route& route, const std::string& json);
  // A file that is not JSON. Returns why not, if it fails; `excerpt` then holds what did arrive.
  std::optional<std::string> download(const Route& route, LogExcerpt& excerpt);

  // Saves the reply as the route's latest reading, or notes that `what` of `whose` is missing.
  Field keep(const Route& route, const Reply& reply, const std::string& what, const std::string& whose);
  Field fetch(const Route& route, const std::string& what, const std::string& whose) {
    return keep(route, get(route), what, whose);
  }

  const Options& options() const { return options_; }
  Recording& recording() { return recording_; }
  const std::string& url() const { return http_.url(); }

 private:
  Reply send(const Route& route, const HttpRequest& request);
  Reply exchange_json(const Route& route, const std::string& query, const std::string& post_json);

  const Options& options_;
  Recording& recording_;
  HttpClient http_;
  std::atomic<int> silences_ = 0;  // requests in a row that the JobManager itself left unanswered
};

// Flink fetches a log whole, from the TaskManager into the JobManager's blob store, whatever we keep of it.
inline constexpr std::int64_t kLargestDownload = std::int64_t{1} << 30;

}  // namespace tmprof::collect
