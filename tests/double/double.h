#pragma once

#include <dlfcn.h>
#include <linux/perf_event.h>

#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

// A stand-in for the kernel's side of IBS, branch stacks and hardware counters, for LD_PRELOAD.
// Each simulated event rides on a real software event, which supplies the tasks, mappings, times
// and registers. It shares no code with amdmem. tests/integration/double.py sets it up:
//   DOUBLE_ROOT         a tree that replaces parts of /sys and /proc
//   DOUBLE_ZEN          the generation, 1 to 6
//   DOUBLE_KERNEL       600, 601, 612, 614, 615 or 701; 616 is 615 with the proposed ldop and stop
//   DOUBLE_OPS          "mix" for a fixed mix of made-up ops; else they are the program's own
//   DOUBLE_COMPLEX      how many CPUs share an L3
//   DOUBLE_MACHINE      a pid: it and its descendants are all that an event for whole CPUs sees
//   DOUBLE_CORE         the core PMU: lbr, brs, plain or power10; unset for none
//   DOUBLE_PARANOID     act as for an unprivileged user at this level; 3 is Debian's
//   DOUBLE_PERFMON      that user has CAP_PERFMON
//   DOUBLE_REFUSE       an errno for every event
//   DOUBLE_BREAKPOINTS  an errno for breakpoints, which are otherwise real, except with the mix;
//                       -1 for those that open and never fire
//   DOUBLE_SLOW_OPEN    microseconds that opening a breakpoint takes
//   DOUBLE_THROTTLE     take only one tick in this many, and say so
//   DOUBLE_STALL        IBS stops without a word, on each CPU, after this many ticks
//   DOUBLE_FAULT        IBS is broken: silent, no-ops, no-addresses, wrong-addresses, no-hitms or
//                       all-hit
//   DOUBLE_GUEST        one op in this many is a virtual machine's
//   DOUBLE_LOG          a file that gets a line for each simulated event that opens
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

// Every thread of a process and of its descendants.
std::vector<int> tasks_under(int pid);

using Record = std::vector<uint64_t>;

inline bool has_real_ops() { return setting("DOUBLE_OPS") != "mix"; }
inline bool has_ldlat() { return number("DOUBLE_ZEN") >= 5 && number("DOUBLE_KERNEL") >= 615; }

// Where an op's line came from.
enum class Origin { kL1, kL2, kOwnComplex, kOtherComplex, kDram, kCxl };

// An op as the hardware knows it, before any generation's or kernel's encoding.
struct Op {
  bool load = false, store = false, locked = false;
  uint64_t address = 0;  // 0: not valid
  Origin origin = Origin::kL1;
  uint64_t latency = 0;
  bool was_modified = false, from_other_node = false, missed_tlb = false, in_kernel = false;
  unsigned width = 8;
  uint64_t ip = 0;  // 0: not valid
};

// The timer's user registers that the program's own ops are worked out from.
inline constexpr uint64_t kRegisterMask = 0xff0fff, kRegisterCount = 20, kIpRegister = 8;

Op op_of_mix(uint64_t index, uint32_t tid);
// One of the instructions that follow the interrupted one.
Op op_of_program(uint32_t pid, const uint64_t* registers);
// Sets where the op's line came from, by who has used it lately.
void pass_through_caches(Op& op, uint32_t pid, int cpu, uint64_t time);

struct IbsRegisters {
  uint64_t caps, data2, data3;
};
IbsRegisters registers_of(const Op& op);
// What the kernel makes of them.
uint64_t data_source_of(const IbsRegisters& registers);

// Makes a timer's sample into the event's `index`th. False if the kernel would drop it.
bool simulate_sample(const perf_event_attr& attr, int cpu, uint64_t index, uint64_t period,
                     Record& record);
// Those of the samples that the event takes on that CPU in the time of one of the timer's.
std::vector<uint64_t> periods_within(const perf_event_attr& attr, int cpu, Record& record);
// Makes a task clock's value, time enabled and time running into the counter's.
void simulate_count(const perf_event_attr& attr, uint64_t* values);

}  // namespace kernel_double
