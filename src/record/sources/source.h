#pragma once

#include <memory>

#include "amdmem/pmu/sampling.h"
#include "record/tasks/process_table.h"

namespace amdmem::record {

enum class Outcome {
  kKept,
  kKeptAsNearby,  // goes to the event after the source's own
  kFiltered,
  kHidden,  // filtered because its address cannot be known
};

// Turns a sample as the kernel gave it into the one to store.
class Source {
 public:
  virtual ~Source() = default;
  // Views that it sets in `sample` last until the next call.
  virtual Outcome convert(perfdata::Sample& sample) = 0;
};

std::unique_ptr<Source> make_ibs_source(const pmu::SamplingRequest& request,
                                        const pmu::CpuModel& cpu);
// Only on x86-64. `processes` must be current as of each sample.
std::unique_ptr<Source> make_software_source(const pmu::SamplingRequest& request,
                                             const ProcessTable& processes);

}  // namespace amdmem::record
