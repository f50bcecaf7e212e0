#pragma once

#include "amdmem/pmu/event_syntax.h"

namespace amdmem::pmu {

inline constexpr std::string_view kDefaultCounters =
    "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,cache-references,"
    "cache-misses,branches,branch-misses,stalled-cycles-frontend,stalled-cycles-backend";

struct CounterPlan {
  std::string name;     // as typed
  std::string generic;  // the usual name of a generic event; else empty
  perf_event_attr attr{};
  bool exists = true;  // false where the kernel would count something else under this name
};

// The generic events' usual names.
std::vector<std::string> counter_names();

// Takes generic names, cache events, rNNN, and pmu/terms/, which it looks up in sysfs.
// Throws UsageError.
CounterPlan plan_counter(const EventSyntax& event, const CpuModel& cpu);

}  // namespace amdmem::pmu
