#pragma once

#include "evidence.h"

namespace amdmem::analysis {

// Optional passes over the listed lines only. `ids` are those of `report.lines`.

SharingMatrices gather_matrices(const LineScan& scan, const Topology& topology,
                                const std::vector<LineId>& ids);

// Does nothing for a recording without call graphs.
void add_callers(const LineScan& scan, const std::vector<LineId>& ids,
                 std::vector<CacheLine>& lines);

}  // namespace amdmem::analysis
