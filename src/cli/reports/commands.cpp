#include "command_groups.h"

namespace amdmem::cli {

std::vector<Command> report_commands() { return {}; }

}  // namespace amdmem::cli
