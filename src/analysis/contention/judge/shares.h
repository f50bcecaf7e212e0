#pragma once

#include "analysis/contention/judge/moves.h"

namespace amdmem::analysis {

// The percent of the recording in each listed line's instructions, by cause. A tick goes to one
// line only: the nearest of those that are listed.
std::vector<std::vector<double>> shares_of(const std::vector<CauseMoves>& causes,
                                           const Evidence& evidence, const Survey& survey);

}  // namespace amdmem::analysis
