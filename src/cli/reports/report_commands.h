#pragma once

#include "amdmem/cli/command.h"

namespace amdmem::cli {

Command report_command();
Command script_command();
Command dump_command();
Command export_command();

// Also report -D.
int run_dump(const Arguments& arguments, Console& console);

}  // namespace amdmem::cli
