// When things are asked for, and how many at once.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/collect/options.h"
#include "cli/collect/recording.h"

namespace tmprof::collect {

// Calls `work` with 0 to count - 1 on at most `threads` threads. Rethrows what one of them threw.
void for_each_index(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

// Asks until `done` says so, `patience` runs out or the user interrupts. Returns the last answer.
bool poll_until(Millis patience, const std::function<bool()>& done);

// Takes and saves one thread dump of the JVM with this index. Returns why not, if it fails.
using TakeDump = std::function<std::optional<std::string>(std::size_t jvm)>;

// Dumps each JVM every `options.interval` for `options.duration`. Each keeps its own pace, so that one
// that hangs does not hold up the others; one that is slow is asked less often, and one that keeps failing
// is left alone. What was lost goes into `recording`.
void take_dump_series(const std::vector<std::string>& jvms, const Options& options, Recording& recording,
                      const TakeDump& take);

}  // namespace tmprof::collect
