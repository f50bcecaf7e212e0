#pragma once

#include "analysis/contention/judge/verdict.h"
#include "analysis/contention/naming/describe_line.h"

namespace amdmem::analysis {

// Marks the contended offsets and their writers, and weighs false sharing against true. It comes
// after naming, which tells how far a lock reaches.
SharingSplit judge_line(const LineEvidence& evidence, bool is_confirmed, DescribedLine& described);

}  // namespace amdmem::analysis
