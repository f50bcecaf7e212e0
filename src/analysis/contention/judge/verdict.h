#pragma once

#include "analysis/contention/scan/evidence.h"

namespace amdmem::analysis {

// How much a row takes part in the fight over its line. A line with enough meetings tells the
// rivals from a thread that only set it up; on any other, every access counts.
uint64_t involvement(const LineEvidence& line, const AccessRow& row);

using RowWeight = std::function<uint64_t(const AccessRow&)>;

// Which groups of a line's rows have a real part in the fight, beside the busiest.
std::vector<bool> find_contended(const std::vector<std::vector<const AccessRow*>>& groups,
                                 const RowWeight& weight_of);

// One thread's use of some bytes. All of a lock counts as used, whichever word was sampled.
struct ByteUse {
  uint32_t start = 0, end = 0;
  uint32_t tid = 0;
  bool writes = false;
  uint64_t weight = 0;
};

// The weight of the misses that moving data apart would remove, and of those it would not.
struct SharingSplit {
  double falsely = 0, truly = 0;
  double fetched_anyway = 0;  // of `falsely`: reads on visits that also want truly shared bytes
  uint64_t meetings = 0, same_byte_meetings = 0;
  uint64_t same_byte_hits = 0,
           other_byte_hits = 0;  // see Moments; where there are any, they decide

  SharingSplit& operator+=(const SharingSplit& other);
  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] bool moves_anyway() const;
};

SharingSplit split_sharing(const LineEvidence& line, const std::vector<ByteUse>& uses);

// False for a line that is one of many with a few samples each, and must be judged with the rest.
bool stands_alone(const LineEvidence& line);

}  // namespace amdmem::analysis
