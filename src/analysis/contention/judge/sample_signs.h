#pragma once

#include "analysis/contention/scan/evidence.h"
#include "analysis/contention/scan/survey.h"

// What samples alone say of whether threads fight over lines.
namespace amdmem::analysis {

bool is_written(const LineEvidence& line);
bool perf_would_list(const LineEvidence& line, const Survey& survey);
// The line shows no store, but its loads may be updates, and someone keeps modifying it.
bool has_hidden_writer(const LineEvidence& line, const Survey& survey);

// Whether samples that are close in time change thread about as often as chance would have it.
bool threads_mix(const EvidenceList& lines);

// `cause_mixes` is threads_mix() of all the lines with this one's cause.
bool hitms_show_contention(const LineEvidence& line, bool cause_mixes, const Survey& survey);
bool addresses_show_contention(const EvidenceList& lines, const Survey& survey);

}  // namespace amdmem::analysis
