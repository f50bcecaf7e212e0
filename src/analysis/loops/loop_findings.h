#pragma once

#include "analysis/account/loop_rows.h"
#include "analysis/loops/cache_model.h"
#include "analysis/loops/thresholds.h"

namespace amdmem::analysis {

// What one sample, and one cycle of latency, is of the account in percent.
struct Scale {
  CostBasis basis = CostBasis::kSamples;
  double per_sample = 0, per_cycle = 0;

  [[nodiscard]] double percent(const AccessTally::Part& part) const {
    return basis == CostBasis::kLoadLatency ? double(part.latency) * per_cycle
                                            : double(part.count) * per_sample;
  }
};

// All that there is to explain a row by.
struct LoopFacts {
  symbols::Symbolizer& symbolizer;
  DataNamer& namer;
  const CacheModel& caches;
  std::span<const LoopRow> rows;
  const InstructionSamples& samples;
  Scale scale;
};

// The line that has most of a row's samples.
symbols::SourceLine source_of(const LoopRow& row);

// Adds a finding for each change that is worth making, and gives the other rows their excuses.
// `described` has one for each of facts.rows.
void explain_rows(const LoopFacts& facts, std::span<AccountRow> described,
                  std::vector<Finding>& findings);

}  // namespace amdmem::analysis
