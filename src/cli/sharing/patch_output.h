#pragma once

#include "amdmem/analysis/sharing.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {

// The diff on standard output, and on standard error why any finding has none.
void print_patch(const analysis::SharingReport& report, Console& console);

}  // namespace amdmem::cli
