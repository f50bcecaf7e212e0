#pragma once

#include "analysis/sharing/judge/verdict.h"

namespace amdmem::analysis {

struct DescribedLine {
  CacheLine line;  // without its verdict and cost
  SharingSplit split;
};

// Puts names to the evidence, in its order. Only the lines that will be shown get here.
std::vector<DescribedLine> describe_lines(const LineScan& scan, const Topology& topology,
                                          const std::vector<const LineEvidence*>& lines,
                                          const SharingOptions& options);

}  // namespace amdmem::analysis
