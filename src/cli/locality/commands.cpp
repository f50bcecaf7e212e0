#include "command_groups.h"
#include "locality/locality_commands.h"
#include "trials/try_command.h"

namespace amdmem::cli {

std::vector<Command> locality_commands() {
  return {advise_command(), try_command(), layout_command()};
}

}  // namespace amdmem::cli
