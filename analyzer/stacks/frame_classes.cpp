#include "analyzer/stacks/frame_classes.h"

#include <re2/re2.h>
#include <tsl/robin_set.h>

#include <algorithm>
#include <array>

#include "parsers/model/parallel.h"
#include "parsers/text/scan.h"

namespace tmprof {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view class_of(std::string_view function) { return function.substr(0, function.rfind('.')); }

// StreamExecCalc$10.processElement: Flink's SQL planner names its classes so, and gives them no package.
bool is_generated(std::string_view function) {
  const std::string_view name = class_of(function);
  if (name.find('.') != npos) return false;
  const std::size_t dollar = name.find('$');
  if (dollar == npos) return false;
  const std::string_view number = name.substr(dollar + 1, name.find('$', dollar + 1) - dollar - 1);
  return !number.empty() && number.find_first_not_of("0123456789") == npos;
}

// Samples of allocations and locks end in a class, such as `byte[]` or `com.shop.Order`, which is nobody's
// function.
bool is_class_name(std::string_view name) {
  static const RE2 kClass(R"(.*\[\]|(?:[a-z]\w*\.){2,}[A-Z][\w$]*)");
  const std::string_view last = name.substr(name.rfind('.') + 1);
  const bool is_method = !last.empty() && last.front() >= 'a' && !last.ends_with(']');
  return !is_method && RE2::FullMatch(re2::StringPiece(name.data(), name.size()), kClass);
}

// The part of the package that names an organisation: `com.shop`, `io.github.alice`, `uk.co.shop`, `jobs`.
std::string_view package_root(std::string_view function) {
  // Unrelated code lies side by side under these. Where one begins another, the longer comes first.
  constexpr auto kShared = std::to_array<std::string_view>(
      {"io.github.", "com.github.", "io.gitlab.", "org.apache.", "com.google.cloud.", "com.google.",
       "com.alibaba.", "com.aliyun.", "com.amazonaws.services.", "com.amazonaws.", "com.azure.",
       "com.microsoft.azure.", "uk.co.", "cn.com.", "br.com.", "jp.co."});
  const std::string_view name = class_of(function);
  const std::string_view package = name.substr(0, name.rfind('.') + 1);
  const auto* shared =
      std::ranges::find_if(kShared, [&](std::string_view prefix) { return package.starts_with(prefix); });
  std::size_t end = shared != kShared.end() ? shared->size() : 0;
  int parts = end == 0 && package.find('.') <= 3 ? 2 : 1;
  for (; parts > 0 && end < package.size(); --parts) end = package.find('.', end) + 1;
  return package.substr(0, end);
}

bool is_in_package(std::string_view function, std::string_view package) {
  if (package.ends_with(".*")) package.remove_suffix(1);
  return function.starts_with(package) &&
         (package.ends_with('.') || function.substr(package.size()).starts_with('.'));
}

FunctionFacts facts_of(const Frame& frame, std::string_view name, const RuleBook& rules,
                       const std::vector<std::string>& user_packages) {
  FunctionFacts facts = rules.look_up(name);
  if (frame.kind != FrameKind::Java) {
    facts.owner = FrameOwner::Native;
  } else if (frame.line == 0 && is_class_name(name)) {
    if (!facts.owner || facts.owner == FrameOwner::User) facts.owner = FrameOwner::Library;
  } else if (std::ranges::any_of(user_packages,
                                 [&](const auto& package) { return is_in_package(name, package); })) {
    facts = {.owner = FrameOwner::User};
  } else if (!facts.owner && is_generated(name)) {
    facts.owner = FrameOwner::Flink;
    facts.landmarks.add(Landmark::Sql);
  }
  return facts;
}

}  // namespace

FrameClasses::FrameClasses(const Symbols& symbols, const RuleBook& rules, const AnalysisOptions& options)
    : symbols_(symbols), classes_(symbols.frame_count()) {
  Unclaimed unclaimed(classes_.size());
  for_each_index_in_slices(classes_.size(), options.threads, [&](std::size_t i) {
    const Frame& frame = symbols.frame(static_cast<FrameId>(i));
    const std::string_view name = symbols.name(frame.function);
    const FunctionFacts facts = facts_of(frame, name, rules, options.user_packages);
    if (!facts.owner) unclaimed[i] = package_root(name);
    classes_[i] = {facts.rule, facts.landmarks, facts.owner.value_or(FrameOwner::Library),
                   scan::contains(name, "$$Lambda"), facts.while_waiting};
  });
  assign_unclaimed(unclaimed, rules, options);
}

void FrameClasses::assign_unclaimed(const Unclaimed& unclaimed, const RuleBook& rules,
                                    const AnalysisOptions& options) {
  std::vector<bool> called_as_function(classes_.size());
  std::vector<bool> called_as_connector(classes_.size());
  for (std::size_t i = 1; i < symbols_.stack_count(); ++i) {
    const auto stack = static_cast<StackId>(i);
    const std::size_t leaf = index_of(symbols_.leaf(stack));
    if (!unclaimed[leaf] || symbols_.caller(stack) == StackId::Empty) continue;
    const FrameClass& caller = (*this)[symbols_.leaf(symbols_.caller(stack))];
    if (caller.owner != FrameOwner::Flink) continue;
    (caller.landmarks.has(Landmark::ConnectorCall) ? called_as_connector : called_as_function)[leaf] = true;
  }
  tsl::robin_set<std::string_view> user_roots, connector_roots;
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    if (called_as_function[i]) user_roots.insert(unclaimed[i].value_or(""));
    if (called_as_connector[i]) connector_roots.insert(unclaimed[i].value_or(""));
  }

  // Stacks that were cut, and JVMs that are not Flink, show no such call: there anything unknown may be the
  // user's.
  const bool any_may_be_user = user_roots.empty() && connector_roots.empty() && options.user_packages.empty();
  for_each_index_in_slices(classes_.size(), options.threads, [&](std::size_t i) {
    const std::optional<std::string_view>& root = unclaimed[i];
    if (!root) return;
    FrameClass& frame = classes_[i];
    const bool in_user_root = user_roots.contains(*root);
    frame.unknown_connector = !in_user_root && connector_roots.contains(*root);
    if (frame.unknown_connector) return;
    if (!in_user_root) frame.rule = rules.guess(function(static_cast<FrameId>(i)));
    if (frame.rule != nullptr) {
      frame.while_waiting =
          frame.rule->role == RuleRole::Transport || frame.rule->role == RuleRole::Connector;
    } else if (in_user_root || any_may_be_user) {
      frame.owner = FrameOwner::User;
    }
  });
}

std::string_view FrameClasses::outer_class(FrameId frame) const {
  const std::string_view name = class_of(function(frame));
  return name.substr(0, name.find('$'));
}

CodeLocation FrameClasses::location(FrameId frame) const {
  const Frame& details = symbols_.frame(frame);
  return {std::string(function(frame)), std::string(symbols_.name(details.file)),
          static_cast<int>(details.line)};
}

std::vector<StackLine> FrameClasses::lines(StackId stack, std::optional<FrameId> blamed) const {
  constexpr std::size_t kInnermostKept = 40;
  constexpr std::size_t kOutermostKept = 80;
  std::vector<FrameId> frames;
  symbols_.unwind(stack, frames);
  std::vector<StackLine> lines;
  std::size_t dropped = 0;
  for (std::size_t depth = frames.size(); depth-- > 0;) {
    const bool is_blamed = frames[depth] == blamed;
    if (lines.size() >= kInnermostKept && depth >= kOutermostKept && !is_blamed) {
      ++dropped;
      continue;
    }
    if (dropped > 0) lines.push_back({{"… " + std::to_string(dropped) + " more frames"}, FrameOwner::Native});
    dropped = 0;
    lines.push_back({location(frames[depth]), (*this)[frames[depth]].owner, is_blamed});
    if (is_blamed) blamed.reset();
  }
  return lines;
}

}  // namespace tmprof
