#include "cli/batch/batch_command.h"
#include "cli/collect/collect_command.h"
#include "cli/command.h"
#include "cli/diff/diff_command.h"
#include "cli/flame_command.h"
#include "cli/report_command.h"

int main(int argc, char** argv) {
  using namespace tmprof;
  const std::vector<Command> commands{
      report_command(), flame_command(), diff_command(), batch_command(), collect_command(),
  };
  return static_cast<int>(run_command_line(commands, argc, argv));
}
