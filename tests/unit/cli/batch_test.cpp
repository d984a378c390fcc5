#include "cli/batch/incident_list.h"
#include "reports/batch/batch_files.h"
#include "tests/support/catch.h"

namespace tmprof::batch_test {

using Texts = std::vector<std::string>;

Texts listed(const Texts& sources, std::string BatchIncident::*field, Naming naming = Naming::ByPath) {
  Texts texts;
  for (const BatchIncident& incident : name_incidents(sources, naming)) texts.push_back(incident.*field);
  return texts;
}

TEST_CASE("batch: an archive, its folder and its report have one name") {
  for (const char* source :
       {"/in/lag.tar.gz", "/in/lag/", "lag.ZIP", "/out/lag/report.json", "/out/lag.tar.xz/", "/out/lag.json",
        "/in/lag/tmprof-report/report.json.gz", "/in/lag/x/.."}) {
    CHECK(listed({source}, &BatchIncident::name) == Texts{"lag"});
  }
}

TEST_CASE("batch: namesakes are told apart by their paths") {
  const auto names = [](const Texts& sources) { return listed(sources, &BatchIncident::name); };
  CHECK(names({"/a/us/dumps", "/a/eu/dumps.zip", "/a/i10", "/a/i9"}) ==
        Texts{"eu/dumps", "i9", "i10", "us/dumps"});
  CHECK(names({"/a/x.zip", "/a/x.tgz", "/a/x"}) == Texts{"x", "x.tgz", "x.zip"});
  CHECK(names({"/a/x", "/a/./x/"}) == Texts{"x"});
  CHECK(listed({"/b", "/a"}, &BatchIncident::source, Naming::ByNumber) == Texts{"/b", "/a"});
}

TEST_CASE("batch: report folders are distinct and harmless") {
  const auto folders = [](const Texts& sources) { return listed(sources, &BatchIncident::folder); };
  CHECK(folders({"/a b", "/a#b", "/A?b"}) == Texts{"A_b", "a_b-2", "a_b-3"});
  CHECK(folders({"/.hidden", "/-rf", "/订单"}) == Texts{"_rf", "_hidden", "订单"});
  CHECK(folders({"/" + std::string(250, 'x')}).at(0).size() == 120);
}

TEST_CASE("batch: no cell of the CSV is a formula") {
  const auto first_cell = [](const std::string& name) {
    const std::string line = render_csv_row({.name = name});
    return line.substr(0, line.find(",\"inconclusive\""));
  };
  CHECK(first_cell("=1+1") == R"("'=1+1")");
  CHECK(first_cell("\t@SUM(A1)") == R"x(" '@SUM(A1)")x");
  CHECK(first_cell("a;-2") == R"("a;'-2")");
  CHECK(first_cell("a -> \"b\"\nc") == R"("a -> ""b"" c")");
}

TEST_CASE("batch: problems are grouped by cause and function") {
  BatchSummary summary;
  const auto add = [&](int times, Cause cause, const std::string& function) {
    for (int i = 0; i < times; ++i)
      summary.add({.name = function + std::to_string(i),
                   .status = Status::Bottleneck,
                   .faults = {{{.cause = cause, .function = function, .job = std::to_string(i)}}}});
  };
  add(2, Cause::Regex, "a.B.c");
  add(1, Cause::Regex, "a.B.d");
  add(500, Cause::Gc, "");
  summary.add({.status = Status::Healthy});
  summary.add({.error = "no readable input"});

  CHECK(describe(summary) == "505 incidents: 503 with a bottleneck, 1 healthy, 1 unreadable");
  CHECK(summary.causes() == std::vector<std::pair<Cause, std::size_t>>{{Cause::Gc, 500}, {Cause::Regex, 3}});
  const std::vector<const Problem*> problems = summary.recurring();
  REQUIRE(problems.size() == 2);
  CHECK(problems[0]->links.size() < 50);
  CHECK(problems[0]->has_more_jobs);
  CHECK(problems[1]->function == "a.B.c");
}

}  // namespace tmprof::batch_test
