#pragma once

#include <optional>
#include <span>

#include "amdmem/analysis/fix.h"

namespace amdmem::analysis {

// Something if the threads have many elements each, so that padding is the wrong cure. `padding`
// is null where the elements are unknown.
std::optional<DivideWork> find_work_division(std::span<const CacheLine* const> lines,
                                             const PadElement* padding);

}  // namespace amdmem::analysis
