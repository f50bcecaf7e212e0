#pragma once

#include "amdmem/cli/command.h"

namespace amdmem::cli {

Command report_command();
Command script_command();
Command dump_command();
Command export_command();

// Also report -D.
void dump_recording(const Text& input, bool force, bool with_bytes, Console& console);

}  // namespace amdmem::cli
