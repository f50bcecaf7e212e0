#pragma once

#include <map>
#include <string>
#include <vector>

#include "amdmem/analysis/session.h"

namespace amdmem::analysis {

struct LatencyBucket {
  uint64_t low = 0, high = 0;  // cycles, both included
  uint64_t samples = 0;
};

// The accesses that one level of memory served.
struct LevelLatency {
  std::string level;
  uint64_t loads = 0, stores = 0;
  uint64_t timed = 0;  // those with a latency: IBS times only loads that miss L1
  uint64_t cycles = 0;
  uint64_t median = 0, p99 = 0;        // rounded down to 1 part in 64
  std::vector<LatencyBucket> buckets;  // by powers of two, from the first used to the last
  std::map<uint64_t, uint64_t> samples_by_cycles;  // rounded likewise

  [[nodiscard]] double mean() const {
    return timed == 0 ? 0 : static_cast<double>(cycles) / static_cast<double>(timed);
  }
};

// Fastest first, with the levels that have no latency ahead of the rest.
std::vector<LevelLatency> latency_by_level(const std::vector<Session*>& sessions);

}  // namespace amdmem::analysis
