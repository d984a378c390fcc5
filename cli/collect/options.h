#pragma once

#include <chrono>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

namespace tmprof::collect {

using Clock = std::chrono::steady_clock;
using Millis = std::chrono::milliseconds;

// Where Flink's REST API is, and how to be let in.
struct Endpoint {
  std::string url;
  std::string user;   // NAME:PASSWORD
  std::string token;  // for `Authorization: Bearer`
  std::string ca_file, certificate_file, key_file;
};

struct Options {
  Endpoint endpoint;
  std::string job;  // id or name; empty for every job that has not ended
  bool flink_profiler = false;

  std::vector<int> pids;

  Millis duration{30'000};
  Millis interval{2'000};
  Millis timeout{15'000};  // for one request or one dump
  unsigned concurrency = 4;
  std::size_t max_log_bytes = std::size_t{32} << 20;  // 0 leaves logs out
};

// Nothing can be collected or kept. The message is for the user.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace tmprof::collect
