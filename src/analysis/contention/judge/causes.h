#pragma once

#include "analysis/contention/scan/evidence.h"

namespace amdmem::analysis {

// Lines have one cause if the same instruction writes them, and they lie in the same variable,
// in blocks from the same allocation site, or in the same kind of nameless memory.
std::vector<EvidenceList> group_by_cause(const EvidenceList& lines,
                                         symbols::Symbolizer& symbolizer);

}  // namespace amdmem::analysis
