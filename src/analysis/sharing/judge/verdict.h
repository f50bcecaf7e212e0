#pragma once

#include "analysis/sharing/scan/evidence.h"

namespace amdmem::analysis {

// How much a row takes part in the fight over its line. A line with enough meetings tells the
// rivals from a thread that only set it up; on any other, every access counts.
uint64_t involvement(const LineEvidence& line, const AccessRow& row);

// Which groups of a line's rows have a real part in the fight, beside the busiest.
std::vector<bool> find_contended(const LineEvidence& line,
                                 const std::vector<std::vector<const AccessRow*>>& groups);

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
  uint64_t meetings = 0, same_byte_meetings = 0;

  SharingSplit& operator+=(const SharingSplit& other);
  [[nodiscard]] Verdict verdict() const;
};

SharingSplit split_sharing(const LineEvidence& line, const std::vector<ByteUse>& uses);

// False for a line that is one of many with a few samples each, and must be judged with the rest.
bool stands_alone(const LineEvidence& line);

}  // namespace amdmem::analysis
