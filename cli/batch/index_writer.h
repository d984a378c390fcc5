#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

#include "reports/batch/batch_summary.h"

namespace tmprof {

// Writes a batch's three lists row by row, so that no row stays in memory. Failures throw.
class IndexWriter {
 public:
  explicit IndexWriter(std::filesystem::path folder);

  void add(const IncidentRow& row);
  // Until this, the lists of an earlier run stay as they were.
  void commit();

  const BatchSummary& summary() const { return summary_; }

 private:
  // A file under a temporary name, which is removed unless it was renamed.
  class Draft {
   public:
    Draft(const std::filesystem::path& folder, std::string_view name);
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    void append(std::string_view text);
    void append(Draft& other);
    void close();
    void rename() const;

   private:
    void check(bool succeeded) const;

    std::filesystem::path target_, temporary_;
    std::FILE* file_;
  };

  std::filesystem::path folder_;
  Draft csv_, json_lines_, table_rows_;
  BatchSummary summary_;
};

}  // namespace tmprof
