#pragma once

#include "analysis/contention/judge/selection.h"

// Shares of a recording. None is what a fix would save: only a control run can tell that.
namespace amdmem::analysis {

// In samples that met a rival or found the line in another cache: by count or by latency,
// whichever is more.
double met_percent(const EvidenceList& lines, const Survey& survey);
// In any sample that touched the lines.
double sampled_percent(const EvidenceList& lines, const Survey& survey);

struct CauseCost {
  CostBasis basis = CostBasis::kSamples;
  std::vector<double> percents;  // of each line
};

// In the causes' order. A tick goes to one line only: the nearest of those that are listed.
std::vector<CauseCost> costs_of(const std::vector<Cause>& causes, const Evidence& evidence,
                                const Survey& survey);

}  // namespace amdmem::analysis
