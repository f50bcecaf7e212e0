#pragma once

#include <cstdint>
#include <optional>

namespace amdmem::analysis {

class Session;
struct WatchLog;

// How long a recorded run took, where the recording tells.
struct RunSeconds {
  std::optional<double> cpu, wall;
  double sampled = 0;  // what the timer's ticks stand for, within the filter
};

// Without the log's times, the samples' span stands in, and the timer's `ticks` if there are any.
RunSeconds run_seconds(const Session& session, const WatchLog& log, uint64_t ticks);

}  // namespace amdmem::analysis
