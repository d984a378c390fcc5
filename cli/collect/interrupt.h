// Ctrl-C in two steps: the first ends the watching and leaves a few seconds to fetch what matters most;
// the second, or the end of those seconds, abandons whatever is under way.
#pragma once

#include <array>
#include <csignal>

#include "cli/collect/options.h"

namespace tmprof::collect {

// Catches SIGINT, SIGTERM and SIGHUP while it lives.
class InterruptScope {
 public:
  InterruptScope();
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

bool interrupted();
bool abandoned();

// Sleeps for that long, unless interrupted: then returns false at once.
bool rest_for(Clock::duration time);

}  // namespace tmprof::collect
