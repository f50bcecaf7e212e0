#pragma once

#include "amdmem/cli/command.h"

namespace amdmem::cli {

Command advise_command();
Command layout_command();

}  // namespace amdmem::cli
