#pragma once

#include <set>

#include "analysis/contention/scan/evidence.h"

namespace amdmem::analysis {

// Instructions that load and store, by mapping and address.
using Updates = std::set<std::pair<const symbols::Mapping*, uint64_t>>;

// IBS and SPE report such an op as a load, and only amdmem's own files say more. On a line with
// few stores, the instruction tells. Adds them to `updates`, and returns whether there were any.
bool find_updates(LineEvidence& line, symbols::Symbolizer& symbolizer, Updates& updates);

}  // namespace amdmem::analysis
