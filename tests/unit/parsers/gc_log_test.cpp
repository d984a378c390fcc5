#include "tests/support/catch.h"
#include "tests/unit/parsers/reading.h"

using namespace tmprof;
using namespace tmprof::testing;

namespace {

std::vector<GcPause> pauses_of(const std::string& text) { return read_one(text).gc_runs.at(0).pauses; }

std::string young(int id, const std::string& decorators) {
  return decorators + " GC(" + std::to_string(id) +
         ") Pause Young (Normal) (G1 Evacuation Pause) 24M->4M(256M) " + std::to_string(id + 1) + ".000ms\n";
}

}  // namespace

TEST_CASE("a unified pause keeps its start, cause and heap") {
  const Evidence evidence = read_one(
      "[2025-03-01T13:00:05.500+0100][12,500s][info][gc] GC(7) To-space exhausted\n"
      "[2025-03-01T13:00:05.500+0100][12,500s][info][gc] GC(7) Pause Young (Mixed) (G1 Humongous Allocation) "
      "2G->512M(4G) 250,000ms\n");
  const GcRun& run = evidence.gc_runs.at(0);
  const GcPause& pause = run.pauses.at(0);
  CHECK(run.collector == Collector::G1);
  CHECK(pause.start == GcTime{Timestamp{1740830405250, 60}, 12.25});
  CHECK(pause.heap == HeapChange{2048, 512, 4096});
  CHECK(evidence.symbols->name(pause.cause) == "G1 Humongous Allocation");
  CHECK((pause.kind == PauseKind::Mixed && pause.evacuation_failed && pause.duration_ms == 250));
}

TEST_CASE("any decorators, or none") {
  CHECK(pauses_of(young(0, "[2001ms][4012][info]")).at(0).start.uptime_s == Approx(2));
  CHECK(pauses_of(young(0, "[2001000000ns]")).at(0).start.uptime_s == Approx(2));
  CHECK(pauses_of(young(0, "[1740830405001ms][worker-3]")).at(0).start.wall == Timestamp{1740830405000, 0});
  CHECK(pauses_of(young(0, "").substr(1)).at(0).start == GcTime{});
  CHECK(pauses_of(young(0, "a print without a line end[2.001s][gc]")).at(0).start.uptime_s == Approx(2));
}

TEST_CASE("a pause inside another is one pause") {
  const auto unified = pauses_of(
      "[1.0s] GC(3) Pause Full (Allocation Failure) 70M->10M(90M) 7.000ms\n"
      "[1.0s] GC(2) Pause Young (Allocation Failure) 70M->10M(90M) 8.000ms\n");
  REQUIRE(unified.size() == 1);
  CHECK((unified[0].kind == PauseKind::Full && unified[0].duration_ms == 8));

  const auto legacy = pauses_of(
      "1.000: [GC (CMS Final Remark) [YG occupancy: 10 K (20 K)]1.000: [GC (CMS Final Remark) 1.000: "
      "[ParNew: "
      "10K->1K(20K), 0.001 secs] 30K->21K(90K), 0.002 secs] [Times: user=0.00 sys=0.00, real=0.00 secs]\n"
      "1.002: [Rescan (parallel) , 0.001 secs][1 CMS-remark: 20K(70K)] 21K(90K), 0.005 secs]\n");
  REQUIRE(legacy.size() == 1);
  CHECK((legacy[0].kind == PauseKind::Phase && legacy[0].duration_ms == 5));
}

TEST_CASE("a legacy pause survives what is printed inside it") {
  const Evidence evidence = read_one(
      "2025-03-01T12:00:05.000+0000: 9,000: #4: [GC (Allocation Failure) 9,000: [ParNew (promotion failed)\n"
      "Desired survivor size 1024 bytes, new threshold 1 (max 6)\n"
      "2> order [5, unclosed\n"
      ": 2048K->2048K(2048K), 0,1 secs]9,100: [CMS9,500: [CMS-concurrent-mark: 1,0/1,2 secs] [Times: "
      "real=1,2 secs]\n"
      " (concurrent mode failure): 7168K->3072K(8192K), 1,9 secs] 9216K->3072K(10240K), [Metaspace: "
      "1K->1K(2K)], 2,0 secs]\n"
      "11,000: Total time for which application threads were stopped: 2,001 seconds\n");
  const GcRun& run = evidence.gc_runs.at(0);
  REQUIRE(run.pauses.size() == 1);
  const GcPause& pause = run.pauses[0];
  CHECK(run.collector == Collector::Cms);
  CHECK((pause.kind == PauseKind::Full && pause.evacuation_failed && pause.duration_ms == 2000));
  CHECK(pause.heap == HeapChange{9, 3, 10});
  CHECK(pause.start == GcTime{Timestamp{1740830405000, 0}, 9});
  CHECK(run.safepoints.at(0).duration_ms == Approx(2001));
}

TEST_CASE("a class histogram has a duration but is no pause") {
  const auto pauses = pauses_of(
      "1.000: [GC TLAB: gc thread: 0x1 [id: 7]\n1.000: [ParNew: 9K->9K(9K), 0.001 secs]"
      "1.001: [Class Histogram (before full gc): \n   1:  300  9835200  [B\n, 0.002 secs]\n"
      "1.003: [Tenured: 15K->9K(21K), 0.003 secs] 24K->9K(30K), 0.007 secs]\n"
      "2.000: [Class Histogram (before full gc): \n, 0.002 secs]\n");
  REQUIRE(pauses.size() == 1);
  CHECK((pauses[0].kind == PauseKind::Full && pauses[0].duration_ms == 7));
}

TEST_CASE("a pause counts without its start, but not without its duration") {
  const Evidence evidence = read_one(
      ": 20K->2K(30K), 0.010 secs] 50K->32K(90K), 0.011 secs]\n2.000: [GC\n"
      "3.000: [GC [PSYoungGen: 20K->2K(30K)] 50K->32K(90K), 0.012 secs]\n4.000: [Full GC (Ergonomics) ");
  CHECK(evidence.sources.at(0).counts.pause_total_ms == Approx(23));
  CHECK(evidence.warnings.at(0).message ==
        "the GC log ends inside the pause at line 4, which is not counted");
}

TEST_CASE("stalls, safepoints and cycles") {
  const Evidence evidence = read_one(
      "[1.000s] Allocation Stall (Map (1/2)#0) 100.000ms\n"
      "[2.000s] Safepoint \"ThreadDump\", Time since last: 5 ns, Reaching safepoint: 1 ns, Total: 3000000 "
      "ns\n"
      "[3.000s] GC(1) Major Collection (Warmup) 100M(10%)->60M(6%) 0.100s\n");
  const GcRun& run = evidence.gc_runs.at(0);
  CHECK(evidence.symbols->name(run.allocation_stalls.at(0).what) == "Map (1/2)#0");
  CHECK(run.allocation_stalls[0].start.uptime_s == Approx(0.9));
  CHECK(evidence.symbols->name(run.safepoints.at(0).what) == "ThreadDump");
  CHECK(run.cycles.at(0).heap == HeapChange{100, 60, 0});
  CHECK(run.pauses.empty());
}

TEST_CASE("a restart in mid-file begins another run") {
  CHECK(read_one(young(0, "[5.0s]") + young(1, "[9.0s]") + young(0, "[2.0s]")).gc_runs.size() == 2);
  CHECK(read_one(jvm_file("gc/jdk11-g1.log") + jvm_file("gc/jdk25-g1.log")).gc_runs.size() == 2);
}

TEST_CASE("rotated files are put in order, and nothing counts twice") {
  const std::string whole = jvm_file("gc/jdk21-serial.log");
  std::vector<MemoryFile> files;
  for (const std::string name : {"gc.log", "gc.log.0", "gc.log.1"}) {
    files.push_back({"tm-1/" + name, jvm_file("gc/rotated/" + name)});
  }
  if (GENERATE(false, true)) files.push_back({"tm-1/taskmanager.out", whole});
  const Evidence evidence = read_memory(files);
  REQUIRE(evidence.gc_runs.size() == 1);
  const auto &joined = evidence.gc_runs[0].pauses, expected = pauses_of(whole);
  REQUIRE(joined.size() == expected.size());
  for (std::size_t i = 0; i < joined.size(); ++i) CHECK(joined[i].duration_ms == expected[i].duration_ms);
}

TEST_CASE("the file of an earlier JVM is not joined to the current one") {
  const Evidence evidence = read_memory({{"tm-1/gc.log", "[0.0s] Using G1\n" + young(0, "[2.0s]")},
                                         {"tm-1/gc.log.0", "[0.0s] Using G1\n" + young(5, "[900.0s]")}});
  CHECK(evidence.gc_runs.size() == 2);
}

TEST_CASE("a log that was truncated under the JVM begins with zeros") {
  CHECK(pauses_of(std::string(100'000, '\0') + young(3, "[2.0s]")).size() == 1);
}

TEST_CASE("talk of GC is no GC log") {
  CHECK(read_one("Using Serial\n[GC overhead] is high, 3 secs]\nPause Young lasted 5ms\n").gc_runs.empty());
}
