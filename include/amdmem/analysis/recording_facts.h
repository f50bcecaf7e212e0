#pragma once

#include <string>
#include <vector>

#include "amdmem/perfdata/recording.h"

namespace amdmem::analysis {

struct Fact {
  std::string name, value;
};

// The machine, the command and the events, under the names that perf report --header uses.
std::vector<Fact> header_facts(const perfdata::Recording& recording);

// "type = 4, config = 0x1cd, sample_type = IP|TID, ..."
std::string attr_text(const perf_event_attr& attr);

struct RecordCounts {
  struct Count {
    std::string name;
    uint64_t records = 0;
  };

  uint64_t total = 0;
  std::vector<Count> by_type, samples_by_event;
};
RecordCounts count_records(const perfdata::Recording& recording);

}  // namespace amdmem::analysis
