#pragma once

#include "analysis/sharing/scan/touches.h"

namespace amdmem::analysis {

// The first pass: totals, and the few lines that deserve a closer look.
struct Survey {
  uint64_t samples = 0;
  uint64_t ticks = 0, hidden_ticks = 0;  // of the software source, stored or not
  uint32_t lowest_cpu = perfdata::kNone, highest_cpu = 0;
  AccessCounts totals;
  std::vector<LineId> candidates;
};

Survey survey_lines(const LineScan& scan);

}  // namespace amdmem::analysis
