#include "amdmem/pmu/sampling.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <ctime>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "amdmem/perfdata/extensions.h"
#include "amdmem/perfdata/format.h"

namespace amdmem::pmu {
namespace {

using perfdata::EventRole;

constexpr uint64_t kCommonFields =
    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
constexpr uint64_t kMemoryFields = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
// Only x86 has a memory source. These are its general registers, ip and flags.
constexpr uint64_t kUserRegisters = 0xff0fff;
// Enough for the locals that unoptimised code takes its addresses from.
constexpr uint32_t kFrameCopyBytes = 192;
constexpr uint64_t kMinIbsPeriod = 144, kIbsPeriodStep = 16, kMinTimerPeriod = 10000;
constexpr uint32_t kLatencyStep = 128, kMaxHardwareLatency = 2048;

perf_event_attr base_attr(const SamplingRequest& request) {
  perf_event_attr attr{};
  attr.size = perfdata::kWrittenAttrSize;
  attr.sample_type = kCommonFields | (request.cgroups ? PERF_SAMPLE_CGROUP : 0);
  attr.disabled = attr.sample_id_all = attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  return attr;
}

EventPlan sampling_plan(const SamplingRequest& request, const Capabilities& capabilities) {
  EventPlan plan{.kernel = base_attr(request)};
  perf_event_attr& attr = plan.kernel;
  attr.freq = request.period == 0;
  attr.sample_period =
      attr.freq ? std::min(request.frequency, capabilities.max_sample_rate) : request.period;
  if (attr.freq && attr.sample_freq < request.frequency) {
    plan.warnings.push_back(
        fmt::format("sampling at {} Hz, not {}: raise kernel.perf_event_max_sample_rate for more",
                    attr.sample_freq, request.frequency));
  }
  if (request.code_page_sizes) attr.sample_type |= PERF_SAMPLE_CODE_PAGE_SIZE;
  return plan;
}

void add_call_graph(const SamplingRequest& request, Modes modes, perf_event_attr& attr) {
  if (request.call_graph == CallGraph::kNone) return;
  attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
  attr.exclude_callchain_kernel = modes == Modes::kUser;
  if (request.call_graph == CallGraph::kFramePointer) return;
  attr.exclude_callchain_user = 1;
  attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = kUserRegisters;
  attr.sample_stack_user = request.stack_bytes;
}

void exclude_modes(Modes modes, perf_event_attr& attr) {
  attr.exclude_kernel = modes == Modes::kUser;
  attr.exclude_user = modes == Modes::kKernel;
}

const char* mode_letter(Modes modes) {
  return modes == Modes::kUser ? "u" : modes == Modes::kKernel ? "k" : "";
}

void derive_stored_attr(EventPlan& plan, EventRole role) {
  plan.stored = plan.kernel;
  plan.stored.sig_data = perfdata::event_tag(role);
}

void adjust_period(EventPlan& plan, uint64_t possible, std::string_view rule) {
  if (plan.kernel.freq || plan.kernel.sample_period == possible) return;
  plan.warnings.push_back(
      fmt::format("using a period of {}, not {}: {}", possible, plan.kernel.sample_period, rule));
  plan.kernel.sample_period = possible;
}

// Only Zen 6 shows it, by what Linux 7.1 added for that CPU.
bool is_surely_after_linux_7_0(const Pmu& ibs) {
  return ibs.has("strmst") || ibs.caps.contains("rmtsocket");
}

void set_hardware_filters(const SamplingRequest& request, const Capabilities& capabilities,
                          IbsPlan& plan) {
  const Pmu& ibs = *capabilities.ibs;
  if (request.l3_miss_only && !ibs.has("l3missonly")) {
    throw Error("this machine's IBS cannot sample only L3 misses",
                "that needs Zen 4 and Linux 5.19; --ldlat 100 picks slow loads anywhere");
  }
  if (request.l3_miss_only) ibs.set(plan.kernel, "l3missonly", 1);
  if (request.count_ops) ibs.set(plan.kernel, "cnt_ctl", 1);
  // The hardware goes in steps; the filter before writing does the rest.
  plan.hardware_latency_filter = ibs.has("ldlat") && request.min_latency >= kLatencyStep;
  if (plan.hardware_latency_filter) {
    ibs.set(plan.kernel, "ldlat",
            std::min(request.min_latency / kLatencyStep * kLatencyStep, kMaxHardwareLatency));
  }
  if (plan.hardware_latency_filter && !request.l3_miss_only && !is_surely_after_linux_7_0(ibs)) {
    plan.warnings.emplace_back(
        "with --ldlat of 128 or more this kernel samples only L3 misses, which hides transfers "
        "between the cores of one L3 complex; --ldlat 127 keeps them");
  }
  if (request.l3_miss_only || plan.hardware_latency_filter) {
    plan.warnings.emplace_back(
        "the hardware restarts its count for each op that it filters out, so sums of periods "
        "will be skewed; sample counts and latencies stay right");
  }
}

void set_kernel_filters(const SamplingRequest& request, const Pmu& ibs, IbsPlan& plan) {
  if (!ibs.has("swfilt")) return;
  const bool picks_ops = ibs.has("ldop") && ibs.has("stop");
  plan.rung = picks_ops ? Rung::kKernelFilters : Rung::kKernelPicksMode;
  if (picks_ops || request.modes != Modes::kBoth) ibs.set(plan.kernel, "swfilt", 1);
  exclude_modes(request.modes, plan.kernel);
  if (!picks_ops) return;
  ibs.set(plan.kernel, "ldop", request.loads);
  ibs.set(plan.kernel, "stop", request.stores && request.min_latency == 0);
}

uint64_t term_value(const std::string& term, const std::string& text, uint64_t most) {
  const auto value = parse_unsigned(text);
  if (!value || *value > most) {
    throw UsageError(fmt::format("bad value in {}={}", term, text),
                     fmt::format("give a number up to {}", most));
  }
  return *value;
}

}  // namespace

void apply_ibs_event(const EventSyntax& event, SamplingRequest& request) {
  bool loads = false, stores = false;
  for (const auto& [term, text] : event.terms) {
    if (term == "ldop" || term == "stop") {
      (term == "ldop" ? loads : stores) = term_value(term, text, 1) != 0;
    } else if (term == "ldlat") {
      const auto latency = static_cast<uint32_t>(term_value(term, text, UINT16_MAX));
      request.min_latency = std::max(request.min_latency, latency);
    } else if (term == "l3missonly") {
      request.l3_miss_only = term_value(term, text, 1) != 0 || request.l3_miss_only;
    } else if (term == "period") {
      request.period = term_value(term, text, INT64_MAX);
      request.keeps_to_rate = true;
    } else if (term == "freq") {
      request.period = 0;
      request.keeps_to_rate = true;
      request.frequency = std::max<uint64_t>(term_value(term, text, INT32_MAX), 1);
    } else if (term == "swfilt") {
      term_value(term, text, 1);  // the plan sets it wherever it helps
    } else {
      request.ibs_terms.emplace_back(term, text);
    }
  }
  if (loads != stores) (loads ? request.stores : request.loads) = false;
  if (event.user == event.kernel) return;
  const Modes modes = event.user ? Modes::kUser : Modes::kKernel;
  if (request.modes != Modes::kBoth && request.modes != modes) {
    throw UsageError(fmt::format("{} contradicts --all-user or --all-kernel", event.text),
                     "give only one of them");
  }
  request.modes = modes;
}

IbsPlan plan_ibs(const SamplingRequest& request, const Capabilities& capabilities) {
  IbsPlan plan{sampling_plan(request, capabilities)};
  plan.name = fmt::format("ibs_op//{}", mode_letter(request.modes));
  perf_event_attr& attr = plan.kernel;
  apply_terms(*capabilities.ibs, request.ibs_terms, attr);
  adjust_period(
      plan, std::max<uint64_t>(attr.sample_period / kIbsPeriodStep * kIbsPeriodStep, kMinIbsPeriod),
      "IBS counts in steps of 16, from 144");
  set_hardware_filters(request, capabilities, plan);
  set_kernel_filters(request, *capabilities.ibs, plan);
  add_call_graph(request, request.modes, attr);
  attr.sample_type |= kMemoryFields | PERF_SAMPLE_WEIGHT_STRUCT;
  if (request.keep_registers) attr.sample_type |= PERF_SAMPLE_RAW;
  // The hazard came with swfilt: the handler asks a security module who may see the registers.
  if (request.keep_registers && capabilities.ibs->has("swfilt") &&
      !is_surely_after_linux_7_0(*capabilities.ibs)) {
    plan.warnings.emplace_back(
        "on Linux 6.14 to 7.0, --raw runs a permission check inside the NMI handler, which can "
        "crash the machine; leave it out unless the kernel has the fix (commit b0a09142622a)");
  }
  if (request.physical_addresses) attr.sample_type |= PERF_SAMPLE_PHYS_ADDR;
  if (request.data_page_sizes) attr.sample_type |= PERF_SAMPLE_DATA_PAGE_SIZE;

  derive_stored_attr(plan, EventRole::kIbs);
  exclude_modes(request.modes, plan.stored);
  return plan;
}

IbsPlan plan_ibs_by_registers(const SamplingRequest& request, const Capabilities& capabilities) {
  IbsPlan plan = plan_ibs(request, capabilities);
  plan.rung = Rung::kRawRegisters;
  plan.kernel.sample_type &= ~uint64_t{PERF_SAMPLE_WEIGHT_STRUCT};
  plan.kernel.sample_type |= PERF_SAMPLE_RAW;
  return plan;
}

EventPlan plan_ticks(const SamplingRequest& request, const Capabilities& capabilities) {
  EventPlan plan = sampling_plan(request, capabilities);
  plan.name = "cpu-clock:u";
  perf_event_attr& attr = plan.kernel;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_CPU_CLOCK;
  attr.exclude_kernel = attr.exclude_hv = 1;
  adjust_period(plan, std::max<uint64_t>(attr.sample_period, kMinTimerPeriod),
                "the software source's period is in nanoseconds, from 10000");
  add_call_graph(request, Modes::kUser, attr);
  derive_stored_attr(plan, EventRole::kCompanion);
  attr.sample_type |= PERF_SAMPLE_ID;
  return plan;
}

EventPlan plan_software(const SamplingRequest& request, const Capabilities& capabilities) {
  EventPlan plan = plan_ticks(request, capabilities);
  plan.stored.sig_data = perfdata::event_tag(EventRole::kSoftware);
  plan.stored.sample_type |= kMemoryFields | PERF_SAMPLE_RAW;
  plan.may_pause = !request.keeps_to_rate;
  // perf mem report goes by weight, and not by period.
  if (plan.may_pause) plan.stored.sample_type |= PERF_SAMPLE_WEIGHT;
  request_machine_state(plan.kernel);
  return plan;
}

void request_machine_state(perf_event_attr& attr) {
  attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = kUserRegisters;
  attr.sample_stack_user = std::max(attr.sample_stack_user, kFrameCopyBytes);
}

EventPlan plan_branches(const SamplingRequest& request, const Capabilities& capabilities,
                        bool for_brs) {
  constexpr uint64_t kTakenBranches = 0xc4, kBrsPeriod = 100003;
  SamplingRequest own = request;
  // A period in cycles or nanoseconds that suits the memory source would flood this one.
  own.period = for_brs ? kBrsPeriod : 0;
  // Power's BHRB ignores u and k in the filter and goes by the event.
  const uint64_t privilege = request.branch_filter & PERF_SAMPLE_BRANCH_PLM_ALL;
  if (privilege == PERF_SAMPLE_BRANCH_USER) own.modes = Modes::kUser;
  if (privilege == PERF_SAMPLE_BRANCH_KERNEL) own.modes = Modes::kKernel;

  EventPlan plan = sampling_plan(own, capabilities);
  plan.name = fmt::format("{}{}{}", for_brs ? "rc4" : "cycles",
                          own.modes == Modes::kBoth ? "" : ":", mode_letter(own.modes));
  perf_event_attr& attr = plan.kernel;
  attr.type = for_brs ? PERF_TYPE_RAW : PERF_TYPE_HARDWARE;
  attr.config = for_brs ? kTakenBranches : uint64_t{PERF_COUNT_HW_CPU_CYCLES};
  exclude_modes(own.modes, attr);
  attr.exclude_hv = own.modes != Modes::kBoth;
  attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
  attr.branch_sample_type = request.branch_filter;
  derive_stored_attr(plan, EventRole::kCompanion);
  attr.sample_type |= PERF_SAMPLE_ID;
  return plan;
}

perf_event_attr plan_tracker(const SamplingRequest& request) {
  perf_event_attr attr = base_attr(request);
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_DUMMY;
  attr.sample_period = 1;
  attr.exclude_kernel = attr.exclude_hv = 1;
  return attr;
}

void request_side_band(perf_event_attr& attr) {
  attr.mmap = attr.mmap2 = attr.mmap_data = attr.comm = attr.comm_exec = attr.task = 1;
  attr.cgroup = (attr.sample_type & PERF_SAMPLE_CGROUP) != 0;
}

const std::vector<std::string>& branch_filter_names() {
  static const std::vector<std::string> kNames{
      "u",        "k",         "hv",        "any",      "any_call", "any_ret", "ind_call",
      "abort_tx", "in_tx",     "no_tx",     "cond",     "stack",    "ind_jmp", "call",
      "no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter"};
  return kNames;
}

uint64_t parse_branch_filter(std::string_view text) {
  const auto& names = branch_filter_names();
  uint64_t filter = 0;
  for (const std::string_view word : split(text, ',')) {
    const auto found =
        std::find(names.begin(), names.end(), absl::AsciiStrToLower(std::string(word)));
    if (found == names.end()) {
      throw UsageError(fmt::format("there is no branch filter '{}'", word),
                       "the filters are " + join(names, ", "));
    }
    filter |= uint64_t{1} << (found - names.begin());
  }
  const bool only_privilege = (filter & ~uint64_t{PERF_SAMPLE_BRANCH_PLM_ALL}) == 0;
  return only_privilege ? filter | PERF_SAMPLE_BRANCH_ANY : filter;
}

}  // namespace amdmem::pmu
