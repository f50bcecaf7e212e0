#pragma once

#include "amdmem/analysis/patch.h"

namespace amdmem::analysis {

// Gives the worst findings their patches, from the source on disk.
void add_patches(FindingReport& report);

}  // namespace amdmem::analysis
