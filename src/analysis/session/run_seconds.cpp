#include "amdmem/analysis/run_seconds.h"

#include "amdmem/analysis/session.h"
#include "amdmem/analysis/watch_log.h"

namespace amdmem::analysis {

RunSeconds run_seconds(const Session& session, const WatchLog& log, uint64_t ticks) {
  const perfdata::RecordTotals& totals = session.recording().totals();
  RunSeconds seconds;
  if (log.times) {
    seconds.wall = double(log.times->wall) / 1e9;
  } else if (totals.last_time > totals.first_time) {
    seconds.wall = double(totals.last_time - totals.first_time) / 1e9;
  }
  if (ticks > 0) {
    const perf_event_attr& attr = session.recording().events().front().attr;
    const auto period = double(std::max<uint64_t>(attr.sample_period, 1));
    seconds.sampled = double(ticks) * (attr.freq ? 1 / period : period / 1e9);
    seconds.cpu = seconds.sampled;
  }
  if (log.times && log.times->cpu > 0) seconds.cpu = double(log.times->cpu) / 1e9;
  return seconds;
}

}  // namespace amdmem::analysis
