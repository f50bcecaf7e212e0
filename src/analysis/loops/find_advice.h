#pragma once

#include "amdmem/analysis/finding_report.h"

namespace amdmem::analysis {

// Adds the findings other than contention, in no order, to a report that has the rest.
void add_loop_findings(Session& session, FindingReport& report);

}  // namespace amdmem::analysis
