#pragma once

#include "analysis/sharing/scan/evidence.h"
#include "analysis/sharing/scan/survey.h"

namespace amdmem::analysis {

struct Cost {
  double percent = 0;
  CostBasis basis = CostBasis::kSamples;
};

// The share of the recording spent on a line while it was being fought over.
Cost cost_of(const LineEvidence& line, const Survey& survey);

struct Selection {
  // Contended lines that matter, grouped by object and code.
  std::vector<std::vector<const LineEvidence*>> causes;
  // Lines that perf would list for their HITMs, but that nothing was seen to write.
  size_t read_only_lines = 0;
};

Selection select_lines(const std::vector<LineEvidence>& lines, const Survey& survey,
                       symbols::Symbolizer& symbolizer, bool show_all);

}  // namespace amdmem::analysis
