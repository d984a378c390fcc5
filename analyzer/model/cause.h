#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tmprof {

enum class Status : std::uint8_t { Bottleneck, Healthy, Inconclusive };
enum class Confidence : std::uint8_t { Low, Medium, High };

enum class Cause : std::uint8_t {
  UserCpu,
  Regex,
  SyncHttp,
  ExternalIo,
  UserWait,
  LockContention,
  Deadlock,
  Gc,
  StateBackend,
  Serialization,
  Python,
  Compression,
  Crypto,
  Logging,
  Window,
  Cep,
  AsyncCapacity,
  CheckpointSync,
  CheckpointAsync,
  CheckpointAlignment,
  TaskManagerLost,
  SlowOpen,
  TaskFailure,
  Capacity,  // in a task's time: Flink's ordinary work of moving records
};

// The names in report.json, rules files and --fail-on. They never change.
std::string_view to_string(Status status);
std::string_view to_string(Confidence confidence);
std::string_view to_string(Cause cause);
std::optional<Status> parse_status(std::string_view name);
std::optional<Confidence> parse_confidence(std::string_view name);
std::optional<Cause> parse_cause(std::string_view name);

std::span<const Cause> all_causes();
// For legends and tables: "synchronous HTTP".
std::string_view label(Cause cause);

}  // namespace tmprof
