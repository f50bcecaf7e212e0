#include "command_groups.h"

namespace amdmem::cli {

std::vector<Command> recording_commands() { return {}; }

}  // namespace amdmem::cli
