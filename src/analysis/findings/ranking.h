#pragma once

#include "amdmem/analysis/finding_report.h"

namespace amdmem::analysis {

// Joins the findings that `belong_together`, the later into the earlier.
void join_findings(std::vector<Finding>& findings,
                   bool (*belong_together)(const Finding&, const Finding&));

}  // namespace amdmem::analysis
