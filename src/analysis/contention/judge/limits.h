#pragma once

#include "amdmem/analysis/finding_report.h"
#include "analysis/contention/scan/survey.h"

// What a recording can and cannot rule out.
namespace amdmem::analysis {

// Why finding nothing in it would mean nothing, if that is so.
std::optional<Note> why_undecided(const Survey& survey, uint32_t machine_cpus);

// The percent that a finding could surely save, and yet lie where the recording cannot see.
double unseen_saving(const Survey& survey, bool was_watched);

// Whether `other` would have shown a finding of `own`, had its program had it too.
bool could_show(const FindingReport& other, const Finding& finding, const FindingReport& own);

}  // namespace amdmem::analysis
