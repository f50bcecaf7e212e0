#pragma once

#include "amdmem/analysis/finding_report.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {

// The diff on standard output, and on standard error why any finding has none.
void print_patch(const analysis::FindingReport& report, Console& console);

}  // namespace amdmem::cli
