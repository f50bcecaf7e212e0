#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace amdmem::record {

// How much of the time the timer may run, if it is to cost a fixed share of a long run.
//
// It runs throughout a first stage, for half of a second one of that length, for a third of the
// next, and so on down to what the share allows. So a late phase is not starved by an early one.
class Schedule {
 public:
  // `cost` is the share of a busy thread's time that the timer takes while it runs.
  explicit Schedule(double cost)
      : sparsest_(static_cast<uint32_t>(std::clamp(std::ceil(cost / kLastingShare), 1.0, 64.0))) {
    // What the stages cost beyond the lasting share, in stages at the full rate.
    double excess = 0;
    for (uint32_t stride = 2; stride <= sparsest_; ++stride) excess += 1.0 / stride;
    if (sparsest_ > 1)
      stage_ = std::max((kShare / cost - 1.0 / sparsest_) * kLongRun / excess, kShortestStage);
  }

  // The timer runs for one part in this many, once the workload has been busy for so long.
  [[nodiscard]] uint32_t stride_after(uint64_t nanoseconds) const {
    return static_cast<uint32_t>(std::min(1 + double(nanoseconds) / stage_, double(sparsest_)));
  }

  // Of a long run or any longer one, and of each further second. Breakpoints, and amdmem's own
  // work where every CPU is busy, come on top.
  static constexpr double kShare = 0.013, kLongRun = 5e9, kLastingShare = 0.005;

 private:
  static constexpr double kShortestStage = 50e6;

  uint32_t sparsest_;
  double stage_ = kLongRun;
};

}  // namespace amdmem::record
