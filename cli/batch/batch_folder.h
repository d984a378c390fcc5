// The output folder of a batch, which is also its memory of earlier runs:
//
//   .tmprof-batch                marks the folder as a batch's, and is locked while one runs
//   reports/NAME/                one report
//   reports/NAME/.tmprof-stamp   written last: what the report was made from, and a digest of its files
//
// A stamp that is missing or does not match costs a new analysis and nothing else.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/diagnosis.h"
#include "cli/batch/incident_list.h"

namespace tmprof {

// Several threads may use it at once, each for its own incident.
class BatchFolder {
 public:
  // Whether `input` is the folder itself, or something that a batch wrote there.
  static bool owns(const std::filesystem::path& root, const std::filesystem::path& input);

  // Throws if another batch is running there, or if a batch would replace what is not its own.
  BatchFolder(const std::filesystem::path& root, const std::vector<BatchIncident>& incidents);
  BatchFolder(const BatchFolder&) = delete;
  BatchFolder& operator=(const BatchFolder&) = delete;
  ~BatchFolder();

  // What the incident's report says, if that is whole and was made from inputs with this fingerprint.
  std::optional<Diagnosis> reuse(const BatchIncident& incident, const std::string& fingerprint);
  // Writes and stamps the report. `drawn_in`, unless empty, is the folder of an earlier report of the same
  // diagnosis, whose page and flame graphs are taken over.
  void store(const BatchIncident& incident, const std::string& fingerprint, const Diagnosis& diagnosis,
             const std::filesystem::path& drawn_in, unsigned threads) const;

  // Reports of earlier runs whose incidents are not in this one. They are left where they are.
  std::size_t unlisted_reports() const { return unlisted_.size(); }

 private:
  std::filesystem::path reports_;
  int lock_ = -1;
  std::mutex mutex_;
  std::multimap<std::string, std::string> unlisted_;  // their folders, by fingerprint
};

}  // namespace tmprof
