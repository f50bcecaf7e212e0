#pragma once

#include "amdmem/cli/command.h"

namespace amdmem::cli {

Command try_command();

}  // namespace amdmem::cli
