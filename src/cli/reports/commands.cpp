#include "command_groups.h"
#include "report_commands.h"

namespace amdmem::cli {

std::vector<Command> report_commands() {
  return {report_command(), script_command(), dump_command(), export_command()};
}

}  // namespace amdmem::cli
