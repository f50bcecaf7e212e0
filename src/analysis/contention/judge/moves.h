#pragma once

#include "amdmem/analysis/finding.h"
#include "analysis/contention/scan/evidence.h"
#include "analysis/contention/scan/survey.h"

// What it costs that lines move between caches.
//
// A hardware source gives the price of each move that it samples. Otherwise a line moves only as
// often as its slower user comes to it, so a thread loses no more than its own time on the line,
// and no more than its rivals' visits explain. Those show in the rivals' own samples, or, where
// they are too cheap to be sampled, in their pace under watchpoints. Only a plain store's stall
// can land on other code.
namespace amdmem::analysis {

struct LineMoves {
  const LineEvidence* evidence = nullptr;
  Estimate cost;              // percent of the cause's basis
  Estimate by_samples_alone;  // as it would be without the rounds
  bool is_confirmed = false;  // by rounds of its own
};

struct CauseMoves {
  CostBasis basis = CostBasis::kSamples;
  std::vector<LineMoves> lines;
  // On lines that were not looked at, but that the randomly picked ones stand for.
  Estimate spread;
  double spread_share = 0;  // percent of the samples

  [[nodiscard]] Estimate total() const;
};

// Lines of one cause are alike, so what is too thin to tell of one is pooled.
CauseMoves estimate_moves(const EvidenceList& lines, const Survey& survey);

// For memory so large that a thread comes to each line only a few times in a round. That is too
// little to judge a line by, but the rounds on randomly picked lines add up.
Estimate estimate_seldom_used(const EvidenceList& lines, const Survey& survey);

}  // namespace amdmem::analysis
