#pragma once

#include "amdmem/analysis/sharing.h"

namespace amdmem::analysis {

// Puts lines and findings worst first.
void rank(SharingReport& report, std::optional<HitKind> rank_by);

// Joins the findings that `belong_together`, the later into the earlier.
void join_findings(std::vector<Finding>& findings,
                   bool (*belong_together)(const Finding&, const Finding&));

}  // namespace amdmem::analysis
