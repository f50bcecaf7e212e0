#pragma once

#include <utility>
#include <vector>

#include "amdmem/analysis/cache_line.h"

namespace amdmem::analysis {

// The pairs of contended offsets that should not share a line, the lower one first.
std::vector<std::pair<const LineOffset*, const LineOffset*>> find_rivals(const CacheLine& line,
                                                                         Verdict verdict);

}  // namespace amdmem::analysis
