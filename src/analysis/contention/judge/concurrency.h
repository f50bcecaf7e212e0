#pragma once

#include "amdmem/analysis/finding.h"
#include "analysis/contention/scan/evidence.h"

// Whether the threads on a line use it at once or in phases, from the order of their samples.
namespace amdmem::analysis {

// Of one line, or summed over lines that are each too thinly sampled to tell.
class Interleaving {
 public:
  void add(const LineEvidence& line);
  [[nodiscard]] bool has_enough_pairs() const;
  // The part, from 0 to 1, of the threads' time on the lines that they spend there together.
  [[nodiscard]] Estimate concurrency() const;

 private:
  // Pairs of consecutive samples that change thread, and as many as chance would give.
  struct Changes {
    double seen = 0, by_chance = 0;
  };

  Changes closest_, close_;  // within a window, and within the horizon
  double returns_ = 0, possible_returns_ = 0;
};

}  // namespace amdmem::analysis
