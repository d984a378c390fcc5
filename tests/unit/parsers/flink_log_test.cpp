#include <fmt/core.h>

#include <algorithm>

#include "parsers/read.h"
#include "tests/support/catch.h"
#include "tests/unit/parsers/reading.h"

using namespace tmprof;
using namespace tmprof::testing;
using enum LogEventKind;

namespace {

constexpr std::int64_t kNineOClock = 1773478800000;  // 2026-03-14 09:00:00 UTC

std::string line(std::string_view message, int second = 0,
                 std::string_view type = "executiongraph.ExecutionGraph") {
  return fmt::format("2026-03-14 09:00:{:02},000 INFO  org.apache.flink.runtime.{} [] - {}\n", second, type,
                     message);
}

Evidence read_log(std::string text) { return read_memory({{"file", std::move(text)}}); }

std::vector<LogEvent> events_of(const Evidence& evidence, LogEventKind kind) {
  std::vector<LogEvent> events;
  for (const FlinkLog& log : evidence.logs) {
    std::ranges::copy_if(log.events, std::back_inserter(events),
                         [kind](const LogEvent& e) { return e.kind == kind; });
  }
  return events;
}

LogEvent only(const Evidence& evidence, LogEventKind kind) {
  const std::vector<LogEvent> events = events_of(evidence, kind);
  REQUIRE(events.size() == 1);
  return events.front();
}

LogEvent only(std::string_view message, LogEventKind kind) { return only(read_log(line(message)), kind); }

}  // namespace

TEST_CASE("A recording's logs give versions, ids and the way to the failure") {
  const Evidence evidence = read_inputs({in_source("testdata/incidents/out-of-memory.tar.xz")}, {});
  const auto log = std::ranges::find(evidence.logs, "tm-2", &FlinkLog::resource_id);
  REQUIRE(log != evidence.logs.end());
  CHECK(log->role == JvmRole::TaskManager);
  CHECK(log->flink_version == "1.18.1");
  CHECK(log->java_version == "1.8");
  CHECK(log->state_backend == "HashMapStateBackend");
  CHECK(log->jvm_options.at(2) == "-XX:+UseParallelGC");
  CHECK(log->configuration.at("heartbeat.timeout") == "4000");
  CHECK(only(evidence, FatalError).exception.at(0).type == "java.lang.OutOfMemoryError");
  CHECK(events_of(evidence, OutOfMemory).at(0).detail == "GC overhead limit exceeded");
  const std::vector<LogEvent> heartbeats = events_of(evidence, HeartbeatTimeout);
  CHECK(std::ranges::count(heartbeats, "tm-2", &LogEvent::taskmanager) == 1);
  CHECK(only(evidence, StateRestored).checkpoint == 1);
  CHECK(events_of(evidence, TaskDeployed).at(0).job_id == evidence.cluster.jobs.at(0).id);
}

TEST_CASE("Every common layout gives the same event") {
  const std::string layout = GENERATE(
      "2026-03-14 09:00:00,000 INFO  org.apache.flink.runtime.executiongraph.ExecutionGraph        - @",
      "2026-03-14 09:00:00,000 INFO  org.apache.flink.runtime.executiongraph.ExecutionGraph [] - @\r",
      "2026-03-14 09:00:00.000 [Legacy Source Thread - Calc[7] (1/2)#0] INFO  o.a.f.r.t.Task  - @",
      "2026-03-14T09:00:00.000Z INFO [flink-akka.actor.default-dispatcher-4] org.apache.flink.Task: @",
      "[2026-03-14T10:00:00,000+01:00] [INFO ] [main] Task - @",
      "INFO  [main] 2026-03-14 09:00:00,000 Task.java:12 - @",
      "2026-03-14 09:00:00,000 - INFO - org.apache.flink.Task - @",
      "26/03/14 09:00:00 INFO taskmanager.Task: @",
      "    2026-03-14\u00a009:00:00,000 \x1b[32mINFO \x1b[m org.apache.flink.Task [] - @",
      "2026-03-14 09:00:00.000  INFO 7 --- [main] org.apache.flink.Task : @",
      "2026-03-14 09:00:00,000 | INFO  | [main] | @ | org.apache.flink.Task (Task.java:12)",
      R"({"instant":{"epochSecond":1773478800,"nanoOfSecond":0},"level":"INFO","loggerName":"a.Task","message":"@"})",
      R"({"time":"2026-03-14T09:00:00Z","log.level":"INFO","message":"@"})",
      R"({"log":"2026-03-14 09:00:00,000 INFO  org.apache.flink.Task [] - @\n","stream":"stdout"})");
  CAPTURE(layout);
  std::string text = layout + '\n';
  text.replace(text.find('@'), 1, "Map -> Sink: a - b (2/4)#1 (9f2c) switched from RUNNING to CANCELING.");
  const LogEvent event = only(read_log(text), TaskState);
  CHECK(event.task == "Map -> Sink: a - b");
  CHECK((event.subtask == 2 && event.parallelism == 4 && event.attempt == 1));
  CHECK(event.to_state == "CANCELING");
  CHECK(event.time.value().ms == kNineOClock);
}

TEST_CASE("Messages of old and new versions fill their events") {
  CHECK(only("Completed checkpoint 7 for job ab (512 bytes in 31 ms).", CheckpointCompleted).duration_ms ==
        31);
  CHECK(
      only("Completed checkpoint 7 for job ab (512 bytes, checkpointDuration=31 ms, finalizationTime=1 ms).",
           CheckpointCompleted)
          .bytes == 512);
  CHECK(only("Checkpoint 7 of job ab expired before completing.", CheckpointExpired).job_id == "ab");
  CHECK(only("Decline checkpoint 7 by task cd of job ab at tm-1 @ node (dataPort=1).", CheckpointDeclined)
            .taskmanager == "tm-1");
  CHECK(only("Time from receiving all checkpoint barriers/RPC to executing it exceeded threshold: 41200ms",
             BarrierDelay)
            .duration_ms == 41200);
  CHECK(only("Restoring job ab from latest valid checkpoint: Checkpoint 9 @ 1 for ab.", StateRestored)
            .checkpoint == 9);
  CHECK(only("Job my (big) job (ab) switched from state RUNNING to FAILING.", JobState).detail ==
        "my (big) job");
  CHECK(only("The heartbeat of TaskManager with id container_1_2(node:8041) timed out.", HeartbeatTimeout)
            .taskmanager == "container_1_2");
  CHECK(only("The heartbeat of ResourceManager with id ef timed out.", HeartbeatTimeout).taskmanager.empty());
  CHECK(only("TaskManager with id 10.0.3.1:41235-9f is no longer reachable.", TaskManagerUnreachable)
            .taskmanager == "10.0.3.1:41235-9f");
  CHECK(only("Worker tm-1-2 is terminated. Diagnostics: Container killed.\nExit code is 137",
             TaskManagerTerminated)
            .detail == "Container killed. Exit code is 137");
  CHECK(only("RECEIVED SIGNAL 15: SIGTERM. Shutting down as requested.", Signal).detail == "SIGTERM");
}

TEST_CASE("A checkpoint's epoch number gives the log's zone") {
  const auto text =
      line(fmt::format("Triggering checkpoint 1 @ {} for job ab.", kNineOClock - 330 * 60'000 - 12));
  CHECK(read_log(text).logs.at(0).utc_offset_minutes == 330);
}

TEST_CASE(
    "A failure takes its attempt and TaskManager from the deployment, and its causes their shared frames") {
  const Evidence evidence =
      read_log(line("Deploying Score (1/2) (attempt #3) to tm-1 @ node (dataPort=1)") +
               line("Score (1/2) (9f2c) switched from RUNNING to FAILED.") +
               "org.apache.flink.util.SerializedThrowable: java.io.IOException: two\nlines\n"
               "\tat a.B.wrap(B.java:2) ~[job.jar:?]\n\tat java.lang.Thread.run(Thread.java:1)\n"
               "\tSuppressed: a.Other\n\t\tat a.B.close(B.java:9)\n\tCaused by: a.Deeper\n"
               "Caused by: java.lang.OutOfMemoryError: Metaspace. The metaspace error has occurred.\n"
               "\tat a.B.load(B.java:3)\n\t... 1 more\n");
  const LogEvent failure = only(evidence, TaskState);
  CHECK((failure.attempt == 3 && failure.taskmanager == "tm-1"));
  REQUIRE(failure.exception.size() == 2);
  CHECK((failure.exception[0].type == "java.io.IOException" && failure.exception[0].message == "two"));
  CHECK(folded(evidence, failure.exception[1].stack) == "java.lang.Thread.run;a.B.load");
  const LogEvent memory = only(evidence, OutOfMemory);
  CHECK((memory.detail == "Metaspace" && memory.taskmanager == "tm-1" && memory.line == 2));
}

TEST_CASE("A task that does not cancel gives its stack") {
  const Evidence evidence = read_log(
      line("Task 'Score (1/2)#0' did not react to cancelling signal - interrupting; it is stuck for 30 "
           "seconds in method:") +
      " java.base@17/java.net.Socket.read(Socket.java:1)\napp//a.B.c(B.java:2)\n\n" + line("Next"));
  const LogEvent stuck = only(evidence, StuckCancellation);
  CHECK((stuck.task == "Score" && stuck.duration_ms == 30'000));
  CHECK(folded(evidence, stuck.exception.at(0).stack) == "a.B.c;java.net.Socket.read");
}

TEST_CASE("Running out of memory counts when it is thrown, not when it is mentioned") {
  const std::string thrown =
      GENERATE("java.lang.OutOfMemoryError: Java heap space",
               "Exception in thread \"Score (1/2)#0\" java.lang.OutOfMemoryError: Java heap space",
               "Terminating due to java.lang.OutOfMemoryError: Java heap space");
  CHECK(only(read_log("1> order 7\n" + thrown + "\n1> order 8\n"), OutOfMemory).detail == "Java heap space");
  const Evidence mentions = read_log(
      line("    -XX:+HeapDumpOnOutOfMemoryError") + line("-XX:OnOutOfMemoryError=kill -9 %p") +
      " 412:  9  288  java.lang.OutOfMemoryError\n\tat java.lang.OutOfMemoryError.<init>(X.java:1)\n");
  CHECK(events_of(mentions, OutOfMemory).empty());
}

TEST_CASE("A pasted exception is evidence, once") {
  const std::string pasted =
      "org.apache.flink.util.FlinkRuntimeException: Exceeded checkpoint tolerable failure threshold.\n\tat "
      "a.B.c(B.java:1)\n";
  CHECK(only(read_log(pasted + pasted), CheckpointFailureThreshold).line == 1);
}

TEST_CASE("A long JSON log keeps its exceptions, its count and its last time") {
  const auto record = [](std::int64_t ms, std::string_view rest) {
    return fmt::format(R"({{"timeMillis":{},"level":"INFO","loggerName":"org.apache.flink.X","message":{}}})"
                       "\n",
                       ms, rest);
  };
  std::string text;
  for (int i = 0; i < 500; ++i) text += record(kNineOClock + i, R"("Tick")");
  text += record(kNineOClock + 500,
                 R"("Lost","thrown":{"name":"a.Outer","cause":{"name":"java.lang.OutOfMemoryError",)"
                 R"("message":"Java heap space","extendedStackTrace":[{"class":"a.B","method":"c"}]}})");
  const Evidence evidence = read_log(text + record(kNineOClock + 501, R"("Tick")"));
  CHECK(folded(evidence, only(evidence, OutOfMemory).exception.at(1).stack) == "a.B.c");
  CHECK(evidence.logs.at(0).last.value().ms == kNineOClock + 501);
  CHECK(evidence.sources.at(0).counts.records == 502U);
}

TEST_CASE("Logs in one file are told apart") {
  const std::string jobmanager =
      line(" Starting YarnJobClusterEntrypoint (Version: 1.13.6, Rev:b, Date:x)", 0, "X");
  const std::string taskmanager =
      line(" Starting YARN TaskExecutor runner (Version: 1.13.6, Rev:b, Date:x)", 5, "X") +
      line("Starting TaskManager with ResourceID: container_1_0001_01_000002(node:1)", 6, "X");
  const auto bundled = [](int container, const std::string& log) {
    return fmt::format(
        "Container: container_1_0001_01_00000{} on node_1\n=====\nLogType:flink.log\nLogLength:9\n"
        "LogContents:\n{}End of LogType:flink.log\n\n",
        container, log);
  };
  const Evidence evidence =
      read_log(GENERATE_REF(jobmanager + taskmanager, bundled(1, jobmanager) + bundled(2, taskmanager)));
  REQUIRE(evidence.jvms.size() == 2);
  CHECK(evidence.jvms[0].role == JvmRole::JobManager);
  CHECK(evidence.jvms[1].name == "container_1_0001_01_000002");
}

TEST_CASE("An unbound logger is noted, and another program's log is skipped") {
  CHECK(
      read_log("SLF4J: Defaulting to no-operation (NOP) logger implementation\n").logs.at(0).no_logger_bound);
  CHECK(read_log("2026-03-14 09:00:00,000 INFO kafka.Server - Started\n").sources.at(0).kind ==
        SourceKind::Skipped);
}

TEST_CASE("A log of endless failures keeps the first and the latest") {
  std::string text;
  for (int i = 0; i < 9000; ++i)
    text += line(fmt::format("Fatal error occurred {} {}", i, std::string(2000, 'x')));
  const Evidence evidence = read_log(text);
  const std::vector<LogEvent>& events = evidence.logs.at(0).events;
  CHECK(events.size() < 9000);
  CHECK((events.front().line == 1 && events.back().line == 9000));
  CHECK(warns_of(evidence, "oldest events are left out"));
}

TEST_CASE("top is averaged without its first iteration and the process's total") {
  const auto screen = [](std::string_view idle, std::string_view busy) {
    return fmt::format(
        "top - 09:00:00 up 1 min\nThreads: 3 total\n%Cpu(s): 5,0 us,  0,0 ni,{0} id,  0,0 wa\n\n"
        "  PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND\n"
        "   10 root 20 0 3,1g 4m 2 S {1} 1,7 0:33.30 java\n"
        "   11 root 20 0 3,1g 4m 2 S 0,0 1,7 0:02.00 java\n"
        "   52 root 20 0 3,1g 4m 2 R {1} 1,7 0:23.18 Enrich ->+\n\n",
        idle, busy);
  };
  const Evidence evidence =
      read_log(screen("100,0", "5,0") + screen(" 30,0", "90,0") + screen(" 10,0", "70,0"));
  const TopCapture& top = evidence.tops.at(0);
  CHECK(top.machine_idle_share.value() == Approx(0.2));
  REQUIRE(top.threads.size() == 2);
  CHECK(top.threads[1].cores == Approx(0.8));
  CHECK(evidence.symbols->thread(top.threads[1].thread).os_id == 52);
  CHECK(evidence.symbols->name(evidence.symbols->thread(top.threads[1].thread).name) == "Enrich ->");
}

TEST_CASE("top pasted from a web page is read") {
  const Evidence evidence = read_log(
      "top - 09:00:00 up 1 min\nThreads: 3 total\n\n"
      "\u00a0 PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND\n"
      "\u00a0\u00a0 52\u00a0root 20 0 3.1g 4m 2 R\u00a080.0 1.7 0:23.18 Enrich\n");
  REQUIRE(evidence.tops.at(0).threads.size() == 1);
  CHECK(evidence.tops[0].threads[0].cores == Approx(0.8));
}

TEST_CASE("top's columns are found by their heading, and a lone hot thread is no total") {
  const Evidence evidence =
      read_log("PID S %CPU TIME+ COMMAND\n52 R 99.0 9:00.00 java\n53 S 1.0 0:01.00 java\n");
  CHECK(evidence.tops.at(0).threads.at(0).cores == Approx(0.99));
}
