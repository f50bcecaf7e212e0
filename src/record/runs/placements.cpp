#include "record/runs/placements.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "amdmem/base/text.h"
#include "record/output/machine_features.h"

namespace amdmem::record {
namespace {

// One cpu_set_t holds too few for the largest machines.
using AffinityMask = std::array<cpu_set_t, kMaxCpus / CPU_SETSIZE>;

}  // namespace

std::vector<uint32_t> affinity_of(uint32_t tid) {
  AffinityMask mask{};
  std::vector<uint32_t> cpus;
  if (::sched_getaffinity(static_cast<pid_t>(tid), sizeof mask, mask.data()) != 0) return cpus;
  const size_t count = CPU_COUNT_S(sizeof mask, mask.data());
  for (uint32_t cpu = 0; cpus.size() < count; ++cpu)
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  return cpus;
}

void set_affinity(uint32_t tid, const std::vector<uint32_t>& cpus) {
  AffinityMask mask{};
  for (const uint32_t cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  ::sched_setaffinity(static_cast<pid_t>(tid), sizeof mask, mask.data());
}

std::vector<uint32_t> common_cpus(const std::vector<uint32_t>& a, const std::vector<uint32_t>& b) {
  std::vector<uint32_t> both;
  std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
  return both;
}

Placements placements_among(const std::vector<uint32_t>& allowed,
                            const perfdata::Features& machine) {
  Placements placements{allowed, allowed};
  for (const std::vector<uint32_t>& core : machine.core_siblings) {
    const std::vector<uint32_t> siblings = common_cpus(core, allowed);
    for (size_t index = 1; index < siblings.size(); ++index)
      std::erase(placements.one_per_core, siblings[index]);
  }
  for (const perfdata::Cache& cache : machine.caches) {
    std::vector<uint32_t> sharers = common_cpus(cache.cpus, allowed);
    if (cache.level == 3 && sharers.size() > placements.one_l3.size())
      placements.one_l3 = std::move(sharers);
  }
  return placements;
}

Placements read_placements() {
  return placements_among(affinity_of(0), read_machine_features(pmu::read_capabilities()));
}

}  // namespace amdmem::record
