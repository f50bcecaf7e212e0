#pragma once

#include "amdmem/base/output.h"
#include "amdmem/record/recorder.h"

namespace amdmem::render {

void print_dry_run(const record::DryRun& run, Output& out);

}  // namespace amdmem::render
