#include "command_groups.h"
#include "recording/record_command.h"

namespace amdmem::cli {

std::vector<Command> recording_commands() { return {record_command()}; }

}  // namespace amdmem::cli
