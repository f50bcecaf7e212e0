#include "command_groups.h"

namespace amdmem::cli {

std::vector<Command> tool_commands() { return {}; }

}  // namespace amdmem::cli
