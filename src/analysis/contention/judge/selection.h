#pragma once

#include "analysis/contention/judge/moves.h"

namespace amdmem::analysis {

struct Selection {
  std::vector<CauseMoves> causes;  // each with the lines that are listed
  Estimate unlisted;               // all the rest
  // Lines that perf would list for their HITMs, but that nothing was seen to write.
  size_t read_only_lines = 0;
  // Lines that samples made suspect, and on which threads were then seen not to alternate.
  size_t cleared_lines = 0;
};

// Whether a line is written, or may be. The others are counted in `selection`.
EvidenceList suspects_among(const std::vector<LineEvidence>& lines, const Survey& survey,
                            Selection& selection);
// Adds the causes that cost enough to list, and sums the others.
void select_causes(const std::vector<EvidenceList>& causes, const Survey& survey, bool show_all,
                   Selection& selection);

}  // namespace amdmem::analysis
