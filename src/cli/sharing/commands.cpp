#include "command_groups.h"

namespace amdmem::cli {

std::vector<Command> sharing_commands() { return {}; }

}  // namespace amdmem::cli
