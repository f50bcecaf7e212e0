#pragma once

#include <span>

#include "amdmem/analysis/fix.h"

namespace amdmem::analysis {

// Finds what shares the lines without need, and how to part it.
void add_false_sharing_fixes(std::span<const CacheLine* const> lines, Advice& advice);

}  // namespace amdmem::analysis
