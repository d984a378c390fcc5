#include "analyzer/words/stable_names.h"

#include <re2/re2.h>

#include <array>

#include "parsers/text/scan.h"

namespace tmprof {

std::string stable_function_name(std::string_view function) {
  // Each keeps its group. Anonymous classes keep their numbers, which are all that tells them apart.
  static const std::array<RE2, 4> numbered{
      // com.example.Job.lambda$main$4f2a91c0$1    com.example.Job$.$anonfun$main$2
      R"(((?:\.lambda|\$anonfun)\$[^$.]+)(?:\$[0-9a-f]{5,8})?\$\d+)",
      // com.example.JobKt.main$lambda$3    com.example.JobKt.main$lambda-3
      R"((\$lambda)[$-]\d+)",
      // StreamExecCalc$1027.processElement
      R"(^(\w+)\$\d{1,9}\b)",
      // jdk.internal.reflect.GeneratedMethodAccessor12.invoke    jdk.proxy2.$Proxy31.get
      // StreamExecCalc$1027.processElement_split12
      R"((Accessor|\$Proxy|^jdk\.proxy|_split)\d+)",
  };
  std::string name(function);
  const auto has = [&](std::string_view mark) { return scan::contains(function, mark); };
  if (!has("$") && !has("Accessor") && !has("_split") && !function.starts_with("jdk.proxy")) return name;
  for (const RE2& pattern : numbered) RE2::GlobalReplace(&name, pattern, R"(\1)");
  return name;
}

std::string stable_task_name(std::string_view task) {
  // totals[5]: Writer
  static const RE2 node_id(R"(\[\d+\])");
  std::string name(task);
  RE2::GlobalReplace(&name, node_id, "");
  return name;
}

std::vector<std::string> operators_of(std::string_view task) {
  // Source: orders -> (Parse -> Sink: good, Sink: bad)
  static const RE2 next_operator(R"(\(*(.+?)\)*(?: -> |, |$))");
  const std::string chain = stable_task_name(task);
  re2::StringPiece rest(chain);
  std::vector<std::string> operators;
  for (std::string name; RE2::Consume(&rest, next_operator, &name);) operators.push_back(name);
  return operators;
}

std::string stable_thread_name(std::string_view thread) {
  // GC Thread#3, but not the 1 of G1 Refine
  static const RE2 number(R"(#?\b\d+)");
  std::string name(thread);
  RE2::GlobalReplace(&name, number, "#");
  return name;
}

}  // namespace tmprof
