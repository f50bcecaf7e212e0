#pragma once

#include <vector>

#include "analysis/report/keys/keyed_sample.h"

namespace amdmem::analysis {

// A report's recordings, with their events and objects matched up.
struct ReportInputs {
  ReportInputs(const Sessions& sessions, const ReportQuery& query);

  std::vector<KeySource> sources;
  std::vector<std::string> event_names;
  // By recording and its own event: an index into `event_names`, or kNone.
  std::vector<std::vector<uint32_t>> report_events;
};

}  // namespace amdmem::analysis
