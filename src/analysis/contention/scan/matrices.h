#pragma once

#include "analysis/contention/scan/evidence.h"

namespace amdmem::analysis {

// A further pass, over the listed lines only.
SharingMatrices gather_matrices(const LineScan& scan, const Topology& topology,
                                const std::vector<LineId>& ids);

}  // namespace amdmem::analysis
