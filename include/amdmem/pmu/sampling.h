#pragma once

#include "amdmem/pmu/event_syntax.h"

// Pure functions from what the user asks for, and what the machine offers, to event attrs.
namespace amdmem::pmu {

enum class Modes { kBoth, kUser, kKernel };
enum class CallGraph { kNone, kFramePointer, kDwarf };

inline constexpr uint64_t kDefaultFrequency = 4000;

struct SamplingRequest {
  bool loads = true, stores = true;
  Modes modes = Modes::kBoth;
  uint64_t period = 0;  // 0: go by `frequency`
  uint64_t frequency = kDefaultFrequency;
  bool keeps_to_rate = true;  // if not, the timer may pause to keep its cost down
  CallGraph call_graph = CallGraph::kNone;
  uint32_t stack_bytes = 8192;
  bool code_page_sizes = false, cgroups = false;
  uint64_t branch_filter = 0;  // PERF_SAMPLE_BRANCH_*; 0 records no branches
  bool only_ticks = false;     // no loads or stores: every tick of the timer, as it is

  // IBS only.
  uint32_t min_latency = 0;  // keeps only loads that take longer
  bool l3_miss_only = false, count_ops = false;
  bool physical_addresses = false, data_page_sizes = false, keep_registers = false;
  std::vector<std::pair<std::string, std::string>> ibs_terms;  // other terms of -e ibs_op//
};

// Folds "-e ibs_op/…/" into the request, so that its filters work on every rung.
void apply_ibs_event(const EventSyntax& event, SamplingRequest& request);

// What the kernel offers for filtering, from most to least.
enum class Rung { kKernelFilters = 1, kKernelPicksMode, kAmdmemFilters, kRawRegisters };

struct EventPlan {
  std::string name;
  perf_event_attr kernel{};  // what is opened
  perf_event_attr stored{};  // what the file says, and how its samples are laid out
  std::vector<std::string> warnings;
  bool may_pause = false;
};

struct IbsPlan : EventPlan {
  Rung rung = Rung::kAmdmemFilters;
  bool hardware_latency_filter = false;
};

// Needs capabilities.ibs. These throw Error for what the machine cannot do.
IbsPlan plan_ibs(const SamplingRequest& request, const Capabilities& capabilities);
// For a kernel that may not fill in data source, address and weight.
IbsPlan plan_ibs_by_registers(const SamplingRequest& request, const Capabilities& capabilities);
EventPlan plan_ticks(const SamplingRequest& request, const Capabilities& capabilities);
EventPlan plan_software(const SamplingRequest& request, const Capabilities& capabilities);
// The event that carries branch stacks: cycles, or the one event that Zen 3's BRS works on.
EventPlan plan_branches(const SamplingRequest& request, const Capabilities& capabilities,
                        bool for_brs);
// An event that takes no samples, to carry only the side band.
perf_event_attr plan_tracker(const SamplingRequest& request);
// Asks for the registers, and the top of the stack, that addresses are worked out from.
void request_machine_state(perf_event_attr& attr);
// Asks for the records that say what tasks and mappings come and go.
void request_side_band(perf_event_attr& attr);

// -j's list. Throws UsageError.
uint64_t parse_branch_filter(std::string_view text);
// By bit number.
const std::vector<std::string>& branch_filter_names();

}  // namespace amdmem::pmu
