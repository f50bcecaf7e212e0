#include "record/pacing/tick_cost.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "amdmem/base/file.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {

uint64_t measure_tick_cost(const perf_event_attr& timer) {
  constexpr uint64_t kPeriod = 100'000, kTicks = 16;
  // A turn of the loop below is shorter than this, and an interrupt is not.
  constexpr uint64_t kShortestGap = 500;
  // To copy the sample to a ring, and for amdmem to decode and write it.
  constexpr uint64_t kHandling = 500;
  // Where amdmem has no descriptor to spare: that of a usual virtual machine.
  constexpr uint64_t kUnmeasured = 10'000;
  perf_event_attr attr = timer;
  attr.freq = attr.disabled = attr.inherit = attr.enable_on_exec = 0;
  attr.sample_period = kPeriod;
  const FileDescriptor event(
      static_cast<int>(::syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!event) return kUnmeasured;
  std::vector<uint64_t> gaps;
  gaps.reserve(4 * kTicks);
  for (uint64_t before = monotonic_time(), ran = 0; ran < kPeriod * kTicks;) {
    const uint64_t now = monotonic_time(), gap = now - before;
    if (gap >= kShortestGap) gaps.push_back(gap);
    // A longer gap is another thread's turn, in which the timer stood still.
    ran += std::min(gap, kPeriod);
    before = now;
  }
  // The longest are the ticks, but for a few that other interrupts add.
  const size_t middle = kTicks / 2;
  if (gaps.size() <= middle) return kHandling;
  std::nth_element(gaps.begin(), gaps.begin() + middle, gaps.end(), std::greater());
  return std::min(gaps[middle], kPeriod) + kHandling;
}

}  // namespace amdmem::record
