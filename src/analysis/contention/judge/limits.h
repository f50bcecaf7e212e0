#pragma once

#include "amdmem/analysis/finding_report.h"
#include "analysis/contention/scan/survey.h"

// What a recording can and cannot rule out.
namespace amdmem::analysis {

// Why finding nothing in it would mean nothing, if that is so.
std::optional<Note> why_undecided(const Survey& survey, uint32_t machine_cpus);

// Whether `other` would have shown a finding of `own`, had its program had it too.
bool could_show(const FindingReport& other, const Finding& finding, const FindingReport& own);

}  // namespace amdmem::analysis
