#pragma once

#include "amdmem/analysis/sharing.h"

namespace amdmem::analysis {

// Sets the finding's summary and advice. It has its verdict and its lines, worst first.
void explain(Finding& finding, const std::vector<CacheLine>& lines, uint32_t line_size);

}  // namespace amdmem::analysis
