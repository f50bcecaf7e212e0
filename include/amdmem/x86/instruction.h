#pragma once

#include <utility>

#include "amdmem/x86/access_plan.h"

// What can be learned of code without knowing its function.
namespace amdmem::x86 {

// What the first instruction of `code` loads and stores. No address is known.
std::vector<Access> accesses_of(Bytes code);

// The start and end of the run of whole instructions that has one at `offset`. Code cannot be
// decoded backwards, so the run starts where the decodings from all earlier bytes come to agree.
std::pair<size_t, size_t> instructions_around(Bytes code, size_t offset);

}  // namespace amdmem::x86
