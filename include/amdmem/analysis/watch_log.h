#pragma once

#include <optional>

#include "amdmem/perfdata/watch_log.h"

namespace amdmem::analysis {

class Session;

// What a recording's breakpoints saw, within the session's filter.
struct WatchLog {
  bool is_present = false;
  std::vector<perfdata::WatchRound> rounds;  // by time
  std::vector<perfdata::Burst> bursts;
  std::optional<perfdata::BreakpointRefusal> refusal;
  std::optional<perfdata::RunTimes> times;
};

WatchLog read_watch_log(const Session& session);

}  // namespace amdmem::analysis
