#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/analysis_options.h"
#include "analyzer/model/finding.h"
#include "analyzer/rules/rule_book.h"
#include "parsers/model/symbols.h"

namespace tmprof {

struct FrameClass {
  const Rule* rule = nullptr;
  Landmarks landmarks;
  FrameOwner owner = FrameOwner::Library;
  bool synthetic = false;          // a lambda's bridge, which has no source to look at
  bool while_waiting = false;      // `rule` counts only while the thread waits
  bool unknown_connector = false;  // Flink reaches its package through the connector interfaces alone

  // Whether a finding may name it as the function to look at.
  bool is_blamable() const { return (owner == FrameOwner::User || unknown_connector) && !synthetic; }
};

// Classifies each distinct frame once, and finds the user's packages: the roots of the frames that Flink
// calls directly and nothing claims, plus those that the options name. A root that it calls only as a
// source or sink of its connector interfaces is a connector's.
class FrameClasses {
 public:
  FrameClasses(const Symbols& symbols, const RuleBook& rules, const AnalysisOptions& options);

  const FrameClass& operator[](FrameId frame) const { return classes_[index_of(frame)]; }
  const Symbols& symbols() const { return symbols_; }

  std::string_view function(FrameId frame) const { return symbols_.name(symbols_.frame(frame).function); }
  // `com.shop.Loader` for `com.shop.Loader$Flusher.run`.
  std::string_view outer_class(FrameId frame) const;
  CodeLocation location(FrameId frame) const;
  // Innermost first. Marks the innermost frame equal to `blamed`; drops the middle of a very deep stack.
  std::vector<StackLine> lines(StackId stack, std::optional<FrameId> blamed = {}) const;

 private:
  // By FrameId: the package root of each frame that nothing claims.
  using Unclaimed = std::vector<std::optional<std::string_view>>;

  void assign_unclaimed(const Unclaimed& unclaimed, const RuleBook& rules, const AnalysisOptions& options);

  const Symbols& symbols_;
  std::vector<FrameClass> classes_;
};

}  // namespace tmprof
