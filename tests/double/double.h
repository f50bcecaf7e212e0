#pragma once

#include <dlfcn.h>
#include <linux/perf_event.h>

#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

// A stand-in for the kernel's side of IBS, branch stacks and hardware counters, for LD_PRELOAD.
// Each simulated event rides on a real software event, which supplies the tasks, mappings, times
// and instruction addresses; the ops, branches and counts are made up. It shares no code with
// amdmem. tests/integration/double.py sets it up through these variables:
//   DOUBLE_ROOT      a tree that replaces parts of /sys and /proc
//   DOUBLE_KERNEL    601, 612, 614 or 615; 700 is 615 with the proposed ldop and stop filters
//   DOUBLE_CORE      the core PMU: lbr, brs, plain or power10; unset for none
//   DOUBLE_PARANOID  act as for an unprivileged user at this level
//   DOUBLE_REFUSE    an errno for every event
//   DOUBLE_THROTTLE  take only one tick in this many, and say so
//   DOUBLE_LOG       a file that gets a line for each simulated event that opens
namespace kernel_double {

inline constexpr uint32_t kIbsType = 11;
inline constexpr uint64_t kSwfilt = 1, kLdop = 1 << 12, kStop = 1 << 13, kLatencyMask = 0xfff;
inline constexpr uint64_t kL3MissOnly = 1 << 16, kCountOps = 1 << 19;

inline std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}
inline int number(const char* name) {
  return setting(name).empty() ? 0 : std::atoi(std::getenv(name));
}

#define REAL(function) reinterpret_cast<decltype(&::function)>(::dlsym(RTLD_NEXT, #function))

// The errno with which that kernel and CPU refuse the event, or 0.
int refusal(const perf_event_attr& attr, int pid, unsigned long flags);

using Record = std::vector<uint64_t>;

// Makes a timer's sample into the event's `index`th. False if the kernel would drop it.
bool simulate_sample(const perf_event_attr& attr, uint64_t index, Record& record);
// Makes a task clock's value, time enabled and time running into the counter's.
void simulate_count(const perf_event_attr& attr, uint64_t* values);

}  // namespace kernel_double
