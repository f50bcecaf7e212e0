#pragma once

#include <functional>
#include <string>
#include <vector>

#include "amdmem/perfdata/recording.h"

namespace amdmem::analysis {

// One record in words, laid out as perf report -D has it. Not yet printable.
struct DumpedRecord {
  uint64_t offset = 0;
  uint32_t type = 0;
  Bytes bytes;
  std::string stamp;    // "CPU TIME ", as far as they are recorded
  std::string summary;  // "PERF_RECORD_COMM: sleep:12/12"
  std::vector<std::string> details;
  bool decoded = true;  // false if only its bytes can be shown
};

// In file order.
void dump_records(const perfdata::Recording& recording,
                  const std::function<void(const DumpedRecord&)>& visit);

}  // namespace amdmem::analysis
