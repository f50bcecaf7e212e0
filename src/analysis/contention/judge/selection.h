#pragma once

#include "analysis/contention/scan/evidence.h"
#include "analysis/contention/scan/survey.h"

namespace amdmem::analysis {

// Contended lines that matter, of one object and code.
struct Cause {
  struct Line {
    const LineEvidence* evidence;
    bool is_confirmed = false;
  };

  std::vector<Line> lines;
  // The share of the recording on lines that were not looked at, but that these stand for.
  double spread_percent = 0;
  bool needs_watchpoints = false;  // samples alone would not have shown it
};

struct Selection {
  std::vector<Cause> causes;
  // Lines that perf would list for their HITMs, but that nothing was seen to write.
  size_t read_only_lines = 0;
  // Lines that samples made suspect, and on which threads were then seen not to alternate.
  size_t cleared_lines = 0;
};

// Whether a line is written, or may be. The others are counted in `selection`.
EvidenceList suspects_among(const std::vector<LineEvidence>& lines, const Survey& survey,
                            Selection& selection);
// Adds what is worth listing of the lines with one cause.
void select_lines(const EvidenceList& group, const Survey& survey, bool show_all,
                  Selection& selection);

}  // namespace amdmem::analysis
