#pragma once

#include "amdmem/analysis/finding_report.h"
#include "amdmem/perfdata/features.h"
#include "amdmem/perfdata/sample.h"

namespace amdmem::analysis {

// Where the recorded machine's CPUs and memory are. Each answer is kNone if it is not recorded.
class Topology {
 public:
  explicit Topology(const perfdata::Features& features);

  [[nodiscard]] uint32_t l3_of(uint32_t cpu) const { return at(l3s_, cpu); }
  [[nodiscard]] uint32_t node_of(uint32_t cpu) const { return at(nodes_, cpu); }
  [[nodiscard]] uint32_t node_of_memory(uint64_t physical_address) const;
  [[nodiscard]] Travel between(uint32_t cpu, uint32_t other_cpu) const;

 private:
  static uint32_t at(const std::vector<uint32_t>& by_cpu, uint32_t cpu) {
    return cpu < by_cpu.size() ? by_cpu[cpu] : perfdata::kNone;
  }

  const perfdata::Features& features_;
  std::vector<uint32_t> l3s_, nodes_, sockets_;
};

}  // namespace amdmem::analysis
