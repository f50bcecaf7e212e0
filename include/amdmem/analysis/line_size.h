#pragma once

#include "amdmem/perfdata/features.h"

namespace amdmem::analysis {

// The recorded machine's: 32, 64 or 128.
uint32_t recorded_line_size(const perfdata::Features& features);

}  // namespace amdmem::analysis
