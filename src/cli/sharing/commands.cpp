#include "command_groups.h"
#include "sharing_commands.h"

namespace amdmem::cli {

std::vector<Command> sharing_commands() { return {c2c_command(), diff_command()}; }

}  // namespace amdmem::cli
