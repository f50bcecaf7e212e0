#pragma once

#include <sched.h>

#include "amdmem/perfdata/features.h"
#include "amdmem/record/runner.h"

namespace amdmem::record {

Placements placements_among(const std::vector<uint32_t>& allowed,
                            const perfdata::Features& machine);

// Empty if the thread is gone. Thread 0 is the caller.
std::vector<uint32_t> affinity_of(uint32_t tid);
void set_affinity(uint32_t tid, const std::vector<uint32_t>& cpus);
// Both are sorted.
std::vector<uint32_t> common_cpus(const std::vector<uint32_t>& a, const std::vector<uint32_t>& b);

}  // namespace amdmem::record
