#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/analysis_options.h"
#include "analyzer/model/diagnosis.h"
#include "parsers/model/evidence.h"

namespace tmprof {

// Puts all evidence on one clock, milliseconds since the epoch, and finds the incident's window.
class Clock {
 public:
  Clock(const Evidence& evidence, const AnalysisOptions& options);

  // `source` says whose zone a time without one is in.
  std::int64_t place(const Timestamp& time, SourceId source) const;
  // From --from and --to, else the latest burst of captures, else the end of the logs. Unset if nothing is
  // dated.
  const std::optional<TimeWindow>& window() const;
  // Whether a dump, or a sample of a profile, belongs to the incident. What is undated does.
  bool includes(const ThreadDump& dump) const;
  bool includes(const Profile& profile, const ProfileSample& sample) const;

  int utc_offset_minutes() const;
  const std::vector<std::string>& assumptions() const;
};

}  // namespace tmprof
