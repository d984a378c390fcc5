#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reports/batch/incident_row.h"

namespace tmprof {

// The bottlenecks that share a cause and a function.
struct Problem {
  struct Link {
    std::string name, report;
  };

  Cause cause = Cause::Capacity;
  std::string function;  // empty for those that name none
  std::size_t incidents = 0;
  std::vector<Link> links;        // the first few
  std::vector<std::string> jobs;  // the first few
  bool has_more_jobs = false;
  std::string action;  // the first advice, if every one of its incidents has the same
};

// Sums rows up. Its size follows the number of distinct problems, not of incidents.
class BatchSummary {
 public:
  void add(const IncidentRow& row);

  std::size_t total() const { return total_; }
  std::size_t failed() const { return failed_; }
  std::size_t count(Status status) const;
  // Bottlenecks by cause, most frequent first.
  std::vector<std::pair<Cause, std::size_t>> causes() const;
  // The problems of more than one incident, most frequent first.
  std::vector<const Problem*> recurring() const;

 private:
  std::size_t total_ = 0, failed_ = 0;
  std::map<Status, std::size_t> statuses_;
  std::map<std::pair<Cause, std::string>, Problem> problems_;
};

// "28 incidents: 25 with a bottleneck, 2 healthy, 1 unreadable"
std::string describe(const BatchSummary& summary);

}  // namespace tmprof
