#pragma once

#include "amdmem/cli/command.h"

// Each folder beside this file offers one group of commands.
namespace amdmem::cli {

std::vector<Command> locality_commands();
std::vector<Command> recording_commands();
std::vector<Command> report_commands();
std::vector<Command> sharing_commands();
std::vector<Command> tool_commands();

}  // namespace amdmem::cli
