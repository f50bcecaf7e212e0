#pragma once

#include "analysis/contention/scan/evidence.h"

namespace amdmem::analysis {

struct DescribedLine {
  CacheLine line;  // not yet judged: no verdict, cost, writers or contended offsets
  std::vector<std::vector<const AccessRow*>> rows;  // of each offset
};

// Puts names to the evidence, in its order. Only the lines that will be shown get here.
std::vector<DescribedLine> describe_lines(const LineScan& scan, const Topology& topology,
                                          const std::vector<const LineEvidence*>& lines,
                                          const FindingOptions& options);

}  // namespace amdmem::analysis
