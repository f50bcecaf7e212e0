#pragma once

#include <algorithm>
#include <deque>

#include "amdmem/perfdata/sample.h"

namespace amdmem::record {

// A tick that falls due during a breakpoint's trap is taken where the thread resumes, and so would
// charge the trap's time to the watched instruction. IBS samples the handler itself.
// This tells such samples from the program's own.
class RecentTraps {
 public:
  // `trap_time` is the usual length of a trap.
  void add(const perfdata::Sample& trap, uint64_t trap_time) {
    // A first trap finds the caches cold, and the tick has its own way into the kernel to go.
    constexpr uint64_t kSlack = 4;
    const Trap added{trap.time, trap.ip, trap.tid};
    traps_.insert(std::upper_bound(traps_.begin(), traps_.end(), added), added);
    reach_ = kSlack * trap_time;
  }

  [[nodiscard]] bool held_up(const perfdata::Sample& tick) const {
    // A trap is stamped in the middle of its handler.
    const bool in_kernel = tick.cpumode() == PERF_RECORD_MISC_KERNEL;
    const uint64_t last = tick.time + (in_kernel ? reach_ : 0);
    for (auto at = first_in_reach(tick.time); at != traps_.end() && at->time <= last; ++at) {
      if (at->tid == tick.tid && (in_kernel || at->ip == tick.ip)) return true;
    }
    return false;
  }

  // No tick before `time` will be asked about.
  void forget_before(uint64_t time) { traps_.erase(traps_.begin(), first_in_reach(time)); }

 private:
  struct Trap {
    uint64_t time = 0, ip = 0;
    uint32_t tid = 0;

    auto operator<=>(const Trap&) const = default;
  };

  [[nodiscard]] std::deque<Trap>::const_iterator first_in_reach(uint64_t time) const {
    return std::partition_point(traps_.begin(), traps_.end(),
                                [&](const Trap& trap) { return trap.time + reach_ < time; });
  }

  std::deque<Trap> traps_;  // by time
  uint64_t reach_ = 0;
};

}  // namespace amdmem::record
