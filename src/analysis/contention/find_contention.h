#pragma once

#include "amdmem/analysis/finding_report.h"

namespace amdmem::analysis {

// A report with the recording's totals, and its findings of contention.
FindingReport find_contention(Session& session, const FindingOptions& options);

}  // namespace amdmem::analysis
