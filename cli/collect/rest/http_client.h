// The one place that speaks HTTP, and the only one that sees credentials.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "cli/collect/options.h"

namespace tmprof::collect {

struct HttpRequest {
  std::string path;       // below the endpoint's URL, already escaped; may have a query
  std::string post_json;  // empty for a GET
  Millis time_limit{};    // for the whole exchange
  // Takes the body of a successful reply block by block, and returns false to refuse the rest.
  std::function<bool(std::string_view)> on_data;
};

struct HttpResult {
  enum class Outcome : std::uint8_t {
    Ok,
    ErrorStatus,  // the server answered, but not with 2xx
    Broken,       // no connection, or a cut reply
    TimedOut,
    Failed,  // and would again: a certificate, too many redirects, too large, interrupted
  };
  Outcome outcome = Outcome::Ok;
  long status = 0;
  std::string error_body;  // its start, with the credentials blanked out
  std::string reason;      // for every outcome but Ok and ErrorStatus
};

// Safe to use from several threads; at most `options.concurrency` requests are under way at once.
// Credentials go only to the scheme, host and port of the endpoint's URL, whatever it redirects to.
class HttpClient {
 public:
  // Throws UsageError if the URL is not one, and Error in a build without libcurl.
  explicit HttpClient(const Options& options);

  HttpResult send(const HttpRequest& request);
  // Without credentials or query, and so fit to print and save.
  const std::string& url() const { return url_; }

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  void parse_url();
  Handle borrow_handle();
  void configure(void* handle) const;
  std::string without_secrets(std::string text) const;

  Endpoint endpoint_;
  Millis timeout_;
  std::string url_, query_;
  std::mutex mutex_;
  std::condition_variable handle_returned_;
  std::vector<Handle> idle_handles_;  // each keeps its connection open
};

// Percent-encodes one segment of a path.
std::string escape_segment(std::string_view segment);

}  // namespace tmprof::collect
