#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "parsers/read.h"
#include "tests/support/catch.h"

using namespace tmprof;

namespace {

// Each file differs from the others, so that none is dropped as a copy.
int serial() {
  static int next = 0;
  return ++next;
}

struct Process {
  int subtask = 1;
  int first_id = 5000;  // pods all count from the same low number
  int attempt = 0;
  int started_s = 0;  // after 09:00:00
};

std::string dump(const Process& p) {
  const int now_s = 600 + serial() % 600;
  std::string text =
      fmt::format("2026-03-14 09:{:02}:{:02}\nFull thread dump OpenJDK 64-Bit Server VM (17.0.9+9):\n\n",
                  now_s / 60, now_s % 60);
  if (p.subtask > 0) {
    text += fmt::format(
        "\"Score ({}/4000)#{}\" #70 prio=5 os_prio=0 cpu={}.00ms elapsed=9.00s tid=0x1 nid=0x{:x} runnable  "
        "[0x2]\n"
        "   java.lang.Thread.State: RUNNABLE\n\tat a.B.c(B.java:{})\n\n",
        p.subtask, p.attempt, serial(), p.first_id + 60 + p.attempt, serial());
  }
  return text +
         fmt::format("\"VM Thread\" os_prio=0 cpu=1.00ms elapsed={}.00s tid=0x3 nid=0x{:x} runnable\n\n",
                     now_s - p.started_s, p.first_id);
}

std::string gc_log(int started_s = 0) {
  std::string text;
  for (int now_s = 600; now_s < 900; now_s += 100) {
    text += fmt::format(
        "[2026-03-14T09:{:02}:{:02}.000+0100][{}.000s][info][gc] GC({}) Pause Young (Normal) (G1 Evacuation "
        "Pause) "
        "90M->9M(512M) 3.{:03}ms\n",
        now_s / 60, now_s % 60, now_s - started_s, now_s, serial() % 1000);
  }
  return text;
}

std::string profile() {
  return fmt::format("java/lang/Thread.run;a/B.c {}\njava/lang/Thread.run;a/B.d 3\n", serial());
}

std::string log_line(std::string_view type, std::string_view message) {
  return fmt::format("2026-03-14 09:00:01,{:03} INFO  org.apache.flink.runtime.{} [] - {}\n", serial() % 1000,
                     type, message);
}

std::string taskmanager_log(std::string_view id) {
  return log_line("TaskManagerRunner", fmt::format("Starting TaskManager with ResourceID: {}", id));
}

std::string deployment(int subtask, std::string_view id) {
  return log_line(
      "ExecutionGraph",
      fmt::format("Deploying Score ({}/4000) (attempt #0) to {} @ node (dataPort=1)", subtask, id));
}

std::string web_dump(int subtask) {
  return fmt::format(
      R"({{"threadInfos":[{{"stringifiedThreadInfo":"\"Score ({}/4000)#0\" Id=7 RUNNABLE\n\tat a.B.c(B.java:{})\n\n"}}]}})",
      subtask, serial());
}

// `name:files`, with a `?` for a guess, in the order of the names.
std::string grouped(const std::vector<MemoryFile>& files) {
  const Evidence evidence = read_memory(files);
  std::map<std::string, int> sizes;
  for (const Source& source : evidence.sources) {
    if (!source.jvm) continue;
    const Jvm& jvm = evidence.jvms[index_of(*source.jvm)];
    ++sizes[jvm.name + (jvm.guessed ? "?" : "")];
  }
  std::string text;
  for (const auto& [name, size] : sizes) text += fmt::format("{}{}:{}", text.empty() ? "" : " ", name, size);
  return text;
}

constexpr Process kOne{1, 5000}, kTwo{2, 7000};

}  // namespace

TEST_CASE("A folder named after a TaskManager is one JVM, with its REST replies") {
  CHECK(grouped({{"rest/taskmanagers/tm-1/logs/gc.log", gc_log()},
                 {"rest/taskmanagers/tm-1/thread-dump.json", web_dump(1)},
                 {"tm-1/jstack-1.txt", dump(kOne)},
                 {"tm-1/after-restart/jstack.txt", dump({3, 9000, 1})},
                 {"tm-2/cpu.collapsed", profile()},
                 {"jobmanager.log", deployment(1, "tm-1")}}) == "jobmanager:1 tm-1:4 tm-2:1");
}

TEST_CASE("One flat folder of one JVM's files is one JVM, across a restart of the job") {
  CHECK(grouped({{"gc.log", gc_log()},
                 {"jobmanager.log", deployment(9, "elsewhere")},
                 {"jstack-1.txt", dump(kOne)},
                 {"jstack-2.txt", dump({0, 5000})},
                 {"jstack-3.txt", dump({2, 5000, 1})},
                 {"profile.txt", profile()}}) == "jobmanager:1 taskmanager:5");
}

TEST_CASE("Flat files are grouped by the host, pod or container in their names") {
  const auto [one, two] = GENERATE(table<std::string, std::string>({
      {"10.0.3.1", "10.0.3.12"},
      {"ip-10-0-3-1", "ip-10-0-3-2"},
      {"tm1", "tm2"},
      {"alpha", "beta"},
      {"node-7", "node-8"},
      {"orders-taskmanager-1-2", "orders-taskmanager-1-3"},
      {"flink-taskmanager-7d9f8b6c5-x2x4z", "flink-taskmanager-7d9f8b6c5-q8w7n"},
      {"container_e07_1700000000000_0042_01_000002", "container_e07_1700000000000_0042_01_000003"},
  }));
  const auto names = GENERATE(values<std::vector<std::string>>({
      {"{}_threads.log", "{}_gc.log.0.current", "{}_profile1.txt"},
      {"jstack-{}-20260314-091500.txt", "gc-{}.log", "cpu.{}.collapsed"},
      {"dumps/{}.txt", "gc/{}.log", "profiles/{}.txt"},
      {"2026-03-14T09:15/{}.txt", "2026-03-14T09:20/{}.gc.log", "round2/{}/cpu.txt"},
      {"{}/threads/1.txt", "{}/logs/gc.log", "{}/cpu.txt"},
  }));
  std::vector<MemoryFile> files;
  for (const auto& [name, process] : {std::pair(one, kOne), std::pair(two, kTwo)}) {
    files.push_back({fmt::format(fmt::runtime(names[0]), name), dump(process)});
    files.push_back({fmt::format(fmt::runtime(names[1]), name), gc_log()});
    files.push_back({fmt::format(fmt::runtime(names[2]), name), profile()});
  }
  CAPTURE(names[0]);
  CHECK(grouped(files) == fmt::format("{}:3 {}:3", std::min(one, two), std::max(one, two)));
}

TEST_CASE("A resource id names the JVM, whatever its folder is called") {
  const std::vector<MemoryFile> files{{"blue/flink.log", taskmanager_log("10.0.3.1:41235-9f2c1a")},
                                      {"blue/jstack.txt", dump(kOne)},
                                      {"10.0.3.1_41235-9f2c1a_CPU_2026-03-14_09_26_53.txt", profile()},
                                      {"10.0.3.1_gc.log", gc_log()},
                                      {"green/jstack.txt", dump(kTwo)},
                                      {"jobmanager.log", deployment(2, "worker-b")}};
  CHECK(grouped(files) == "10.0.3.1:41235-9f2c1a:4 jobmanager:1 worker-b:1");
  const std::vector<std::string> aliases = read_memory(files).jvms.front().aliases;
  CHECK(std::ranges::count(aliases, "blue") == 1);
}

TEST_CASE("Flink's own file names tell the TaskManagers of one host apart") {
  CHECK(grouped({{"flink-bob-standalonesession-0-node7.log", deployment(9, "c")},
                 {"flink-bob-taskexecutor-0-node7.log", taskmanager_log("a")},
                 {"flink-bob-taskexecutor-0-node7.out", dump(kOne)},
                 {"flink-bob-taskexecutor-1-node7.log", taskmanager_log("b")},
                 {"flink-bob-taskexecutor-1-node7.out", dump(kTwo)}}) ==
        "a:2 b:2 flink-bob-standalonesession-0-node7:1");
}

TEST_CASE("Where names do not tell, the content does, and the grouping is a guess") {
  SECTION("by subtasks, though pods have the same thread ids") {
    CHECK(
        grouped({{"dump1.txt", dump({1, 30})}, {"dump2.txt", dump({2, 30})}, {"dump3.txt", dump({1, 30})}}) ==
        "dump1?:2 dump2?:1");
  }
  SECTION("a GC log by its number") {
    CHECK(grouped({{"gc-5000.log", gc_log()},
                   {"gc-7000.log", gc_log()},
                   {"jstack-5000-1.txt", dump(kOne)},
                   {"jstack-5000-2.txt", dump(kOne)},
                   {"jstack-7000-1.txt", dump(kTwo)}}) == "jstack-5000-1?:3 jstack-7000-1?:2");
  }
  SECTION("a GC log by the JVM's start, in another zone") {
    CHECK(grouped({{"gc.log", gc_log(200)}, {"tm1.txt", dump(kOne)}, {"tm2.txt", dump({2, 7000, 0, 200})}}) ==
          "tm1:1 tm2?:2");
  }
  SECTION("a GC log that could be either's stays apart") {
    CHECK(grouped({{"gc.log", gc_log()}, {"tm1.txt", dump(kOne)}, {"tm2.txt", dump(kTwo)}}) ==
          "gc:1 tm1:1 tm2:1");
  }
  SECTION("two names for one JVM") {
    CHECK(grouped({{"after.txt", dump(kOne)}, {"before.txt", dump(kOne)}, {"gc.log", gc_log()}}) ==
          "taskmanager?:3");
  }
  SECTION("GC logs of the same minutes") {
    CHECK(grouped({{"gc-1.log", gc_log()}, {"gc-2.log", gc_log()}}) == "gc-1?:1 gc-2?:1");
  }
}

TEST_CASE("Equal names on different hosts are different JVMs") {
  CHECK(grouped({{"east/tm1.txt", dump(kOne)}, {"west/tm1.txt", dump(kTwo)}}) == "east:1 west:1");
  CHECK(grouped({{"east/tm1/gc.log", gc_log()}, {"west/tm1/gc.log", gc_log()}}) == "east/tm1:1 west/tm1:1");
  CHECK(grouped({{"east/cpu.txt", profile()}, {"west/cpu.txt", profile()}}) == "east:1 west:1");
  CHECK(grouped({{"east/jstack.txt", dump(kOne)}, {"west/gc.log", gc_log(400)}}) == "east:1 west:1");
}

TEST_CASE("An archive whose name mentions a TaskManager may hold several") {
  const std::string folder = GENERATE("ticket-123-tm-dumps/", "taskmanager-42/");
  CHECK(grouped({{folder + "10.0.3.1_gc.log", gc_log()}, {folder + "10.0.3.2_gc.log", gc_log()}}) ==
        "10.0.3.1:1 10.0.3.2:1");
  CHECK(grouped({{folder + "10.0.3.1/gc.log", gc_log()}, {folder + "10.0.3.2/gc.log", gc_log()}}) ==
        "10.0.3.1:1 10.0.3.2:1");
}

TEST_CASE("Two jobs with the same task names do not make two TaskManagers one") {
  CHECK(grouped({{"tm-1/jstack.txt", dump({1, 30})}, {"tm-2/jstack.txt", dump({1, 30})}}) == "tm-1:1 tm-2:1");
}

TEST_CASE("A fleet is grouped from flat files that only numbers name") {
  std::vector<MemoryFile> files;
  for (int n = 1; n <= 300; ++n) {
    files.push_back({fmt::format("jstack-{}.txt", n), dump({n, 30})});
    files.push_back({fmt::format("cpu-{}.txt", n), profile()});
  }
  const Evidence evidence = read_memory(files);
  REQUIRE(evidence.jvms.size() == 300);
  for (std::size_t i = 0; i < files.size(); i += 2)
    CHECK(evidence.sources[i].jvm == evidence.sources[i + 1].jvm);
}
