#pragma once

#include "amdmem/analysis/finding_report.h"

namespace amdmem::analysis {

// Adds the account to a report that has its contention, and the findings that explain its rows.
void take_account(Session& session, FindingReport& report);

}  // namespace amdmem::analysis
