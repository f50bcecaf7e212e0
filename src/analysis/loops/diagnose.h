#pragma once

#include "analysis/loops/hot_sites.h"

namespace amdmem::analysis {

struct MemoryFacts {
  uint32_t line_size = 64;
  uint64_t cache_bytes = 0;  // data beyond this does not stay in a core's own caches
  bool sees_latency = false;
};

// A problem, and the instructions that have it.
struct Diagnosis {
  Problem problem;
  std::vector<const HotSite*> sites;  // busiest first
  std::string object, type;
  std::vector<std::string> fields;
  uint64_t samples = 0, latency = 0;  // that show the problem
};

// One for each loop and object, however small its share. `all` has the cold instructions too.
std::vector<Diagnosis> diagnose(const std::vector<HotSite>& hot, const std::vector<AccessSite>& all,
                                const MemoryFacts& facts);

}  // namespace amdmem::analysis
