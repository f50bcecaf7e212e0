#pragma once

#include <functional>
#include <memory>

#include "record/tasks/scope.h"
#include "record/watch/busy_threads.h"
#include "record/watch/recent_traps.h"
#include "record/watch/suspects.h"

namespace amdmem::record {

class CodeReader;

// Spends a small share of a recording's time looking closely, with hardware breakpoints, at what
// the samples make suspect.
class Watcher {
 public:
  using Write = std::function<void(const perfdata::WatchEntry&)>;

  explicit Watcher(const ProcessTable& processes) : suspects(processes) {}
  virtual ~Watcher() = default;

  // Returns by `deadline`, or a round later; at once if there is nothing that it can afford.
  virtual void watch_until(uint64_t deadline) = 0;
  // Only follows a hot instruction, which needs no samples of the same time to be understood.
  virtual void follow_once() = 0;

  Suspects suspects;
  RecentTraps traps;
  BusyThreads busy_threads;
};

// Only on x86-64.
std::unique_ptr<Watcher> make_watcher(const Scope& scope, const ProcessTable& processes,
                                      CodeReader& code, Watcher::Write write);

}  // namespace amdmem::record
