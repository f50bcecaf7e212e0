#pragma once

#include <span>

#include "amdmem/analysis/fix.h"

namespace amdmem::analysis {

// What to change about the lines of one finding, which come worst first.
Advice advise(Verdict verdict, std::span<const CacheLine* const> lines, uint32_t line_size);

// Whether both are about the same members, elements or blocks, so that one edit serves.
bool same_problem(const Advice& a, const Advice& b);

}  // namespace amdmem::analysis
