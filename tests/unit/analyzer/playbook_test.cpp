#include "analyzer/rules/playbook.h"

#include <fstream>

#include "analyzer/incident.h"
#include "analyzer/job/settings.h"
#include "tests/support/catch.h"

namespace tmprof {
namespace {

Finding advised(std::string_view id, const Circumstances& circumstances) {
  Finding finding;
  advise(finding, id, circumstances);
  return finding;
}

bool mentions(const std::vector<std::string>& sentences, std::string_view words) {
  return std::ranges::any_of(sentences,
                             [&](const std::string& text) { return text.find(words) != text.npos; });
}

bool proposes(std::string_view id, const Circumstances& circumstances, std::string_view words) {
  return mentions(advised(id, circumstances).actions, words);
}

Circumstances settings_of(const Evidence& evidence) {
  const RuleBook rules = RuleBook::built_in();
  return job_settings(Incident(evidence, rules, {}), std::nullopt);
}

TEST_CASE("every play has advice for every Flink, with nothing left to fill in") {
  const std::vector<Circumstances> situations{
      {},
      {.facts = {"skewed", "sql", "rocksdb", "old_collector"}},
      {.facts = {"in_sink", "unaligned", "heap_state", "debug_non_safepoints"},
       .values = {
           {"function", "A.b"}, {"system", "Redis"}, {"parallelism", "2"}, {"suggested_parallelism", "5"}}}};
  for (const std::string& id : play_ids()) {
    for (const char* version : {"", "1.9.3", "1.13.6", "1.20.1", "2.2.0"}) {
      for (Circumstances circumstances : situations) {
        INFO(id << " on " << version);
        circumstances.flink_version = version;
        const Finding finding = advised(id, circumstances);
        CHECK(finding.actions.empty() == (id == "inconclusive"));
        CHECK_FALSE((mentions(finding.actions, "{") || mentions(finding.will_not_help, "{")));
      }
    }
  }
}

TEST_CASE("docs/playbook.md has a section for each play, and no other") {
  std::ifstream page(TMPROF_SOURCE_DIR "/docs/playbook.md");
  std::vector<std::string> sections;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("### ")) sections.push_back(line.substr(4));
  }
  std::ranges::sort(sections);
  CHECK(sections == play_ids());
}

TEST_CASE("keys are spelled for the Flink version at hand") {
  const auto on = [](const char* version, std::string_view words) {
    return proposes("checkpoints-delayed", {.flink_version = version}, words);
  };
  CHECK(on("1.16.3", "`execution.checkpointing.unaligned`."));
  CHECK(on("1.17-vvr-8.0.5", "`execution.checkpointing.unaligned.enabled`."));
  CHECK(on("2.0.0", "`execution.checkpointing.unaligned.enabled`."));
  for (const char* unknown : {"", "<unknown>"}) {
    CHECK(on(unknown,
             "`execution.checkpointing.unaligned.enabled` (`execution.checkpointing.unaligned` before Flink "
             "1.17)"));
  }
  CHECK_FALSE(on("1.9.3", "unaligned"));
  CHECK_FALSE(on("1.13.6", "debloat"));
  CHECK(on("1.14.0", "debloat"));
  CHECK(proposes("idle-input", {.flink_version = "1.10.1"}, "markAsTemporarilyIdle"));
  CHECK_FALSE(proposes("idle-input", {.flink_version = "1.10.1"}, "withIdleness"));
  CHECK_FALSE(proposes("idle-input", {}, "markAsTemporarilyIdle"));
}

TEST_CASE("what is already on is not proposed") {
  struct Case {
    const char *id, *fact, *words;
  };
  for (const auto& [id, fact, words] : std::vector<Case>{
           {"checkpoints-delayed", "unaligned", "unaligned.enabled"},
           {"checkpoints-delayed", "at_least_once", "unaligned.enabled"},
           {"checkpoints-delayed", "debloat", "buffer-debloat"},
           {"checkpoint-async", "incremental", "incremental"},
           {"checkpoint-async", "changelog", "changelog"},
           {"checkpoint-async", "min_pause", "min-pause"},
           {"slow-restore", "local_recovery", "from-local"},
           {"gc-full-heap", "rocksdb", "`rocksdb`"},
           {"kryo", "object_reuse", "object-reuse"},
           {"hidden-hot-loop", "debug_non_safepoints", "DebugNonSafepoints"},
       }) {
    INFO(id << " with " << fact);
    CHECK(proposes(id, {}, words));
    CHECK_FALSE(proposes(id, {.facts = {fact}}, words));
  }
}

TEST_CASE("a skewed task is never told to add parallelism") {
  const Circumstances skewed{.facts = {"skewed"},
                             .values = {{"parallelism", "2"}, {"suggested_parallelism", "5"}}};
  for (const std::string& id : play_ids()) {
    INFO(id);
    CHECK_FALSE(proposes(id, skewed, "the task's parallelism"));
  }
  CHECK(proposes("capacity", {.values = skewed.values}, "from 2 to about 5"));
  CHECK(mentions(advised("hot-key", skewed).will_not_help, "More parallelism"));
}

TEST_CASE("only a pattern compiled for each record is to be precompiled") {
  for (const std::string& id : play_ids()) CHECK(proposes(id, {}, "recompile") == (id == "regex-compile"));
}

TEST_CASE("values are filled in as they are, and repeats are left out") {
  const Circumstances circumstances{.values = {{"system", "{key:nothing}"}}};
  Finding finding = advised("external-io", circumstances);
  CHECK(mentions(finding.actions, "waiting on {key:nothing} for"));
  const Finding once = finding;
  advise(finding, "external-io", circumstances);
  CHECK(finding.actions == once.actions);
  CHECK(finding.will_not_help == once.will_not_help);
}

TEST_CASE("settings are read under old and new keys, and the job's own outrank the cluster's") {
  Evidence evidence;
  evidence.sources.push_back({.path = "job.json", .kind = SourceKind::Rest});
  evidence.cluster.flink_version = "1.18.1";
  evidence.cluster.configuration = {{"state.backend", "rocksdb"},
                                    {"state.backend.incremental", "TRUE"},
                                    {"execution.checkpointing.unaligned.enabled", "true"},
                                    {"execution.checkpointing.min-pause", "0 s"},
                                    {"pipeline.object-reuse", "false"},
                                    {"env.java.opts", "-XX:+UseParallelGC -Dpassword=hunter2"}};
  using Facts = decltype(Circumstances::facts);
  const Circumstances cluster = settings_of(evidence);
  CHECK(cluster.flink_version == "1.18.1");
  CHECK(cluster.facts == Facts{"rocksdb", "incremental", "unaligned", "old_collector"});
  CHECK(cluster.values.empty());

  evidence.cluster.jobs.push_back({
      .id = "1",
      .state = "RUNNING",
      .checkpoint_config =
          CheckpointConfig{.min_pause_ms = 500, .unaligned = false, .state_backend = "HashMapStateBackend"},
  });
  evidence.cluster.jobs.back().vertices.push_back({.id = "a", .name = "Source: a", .parallelism = 1});
  CHECK(settings_of(evidence).facts == Facts{"heap_state", "incremental", "min_pause", "old_collector"});
}

}  // namespace
}  // namespace tmprof
