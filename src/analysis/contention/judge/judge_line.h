#pragma once

#include "analysis/contention/judge/parting.h"
#include "analysis/contention/naming/describe_line.h"

namespace amdmem::analysis {

// Marks the contended offsets, their writers, and the pairs of them that are worth parting. It
// comes after naming, which tells how far a lock reaches.
Parting judge_line(const LineEvidence& evidence, bool is_confirmed, DescribedLine& described);

// False for a line that is one of many with a few samples each, and must be judged with the rest.
bool stands_alone(const LineEvidence& line);

}  // namespace amdmem::analysis
