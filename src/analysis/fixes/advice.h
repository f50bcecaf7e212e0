#pragma once

#include <memory>
#include <span>

#include "amdmem/analysis/cache_line.h"

namespace amdmem::analysis {

struct Advice;

// What to change about the lines of one finding, which come worst first.
std::shared_ptr<const Advice> advise(Verdict verdict, std::span<const CacheLine* const> lines,
                                     uint32_t line_size);

// Whether both are about the same members, elements or blocks, so that one edit serves.
bool same_problem(const Advice& a, const Advice& b);

}  // namespace amdmem::analysis
