#include "record/kernel/opened_events.h"

#include <fmt/core.h>
#include <unistd.h>

#include "amdmem/base/text.h"

namespace amdmem::record {
namespace {

using Job = OpenedEvent::Job;
using pmu::Modes;
using pmu::Rung;

// For the output, /proc and the binaries.
constexpr uint64_t kSpareDescriptors = 32;

class Opener {
 public:
  Opener(const RecordOptions& options, const Scope& scope, const pmu::Capabilities& capabilities,
         Diagnostics& diagnostics)
      : options_(options), scope_(scope), capabilities_(capabilities), diagnostics_(diagnostics) {
    opened_.request = options.request;
  }

  OpenedEvents open_all() {
    widen_if_short_of_descriptors();
    open_memory_source();
    if (options_.request.branch_filter != 0) open_branches();
    if (needs_tracker()) {
      add(Job::kTracker, {.name = "dummy:u", .kernel = pmu::plan_tracker(options_.request)});
    }
    return std::move(opened_);
  }

 private:
  // The sampling event cannot report mappings while it is off, or on CPUs that it does not watch.
  [[nodiscard]] bool needs_tracker() const {
    return options_.delay_nanoseconds != 0 || scope_.cpus != capabilities_.online_cpus;
  }

  [[nodiscard]] EventSet open(Job job, const pmu::EventPlan& plan) const {
    Scope scope = opened_.picks_tasks ? scope_.widened() : scope_;
    if (job == Job::kTracker) scope.cpus = capabilities_.online_cpus;
    perf_event_attr attr = plan.kernel;
    attr.read_format = PERF_FORMAT_LOST;
    attr.enable_on_exec = scope.kind == Scope::Kind::kCommand &&
                          (job == Job::kTracker || options_.delay_nanoseconds == 0);
    if (needs_tracker() ? job == Job::kTracker : opened_.events.empty()) {
      pmu::request_side_band(attr);
    }
    return {plan.name, attr, scope, capabilities_};
  }

  void add(Job job, const pmu::EventPlan& plan) {
    EventSet set = open(job, plan);
    opened_.events.push_back({job, plan, std::move(set)});
    for (const std::string& warning : plan.warnings) diagnostics_.warn(warning);
  }

  [[nodiscard]] Scope own_thread() const {
    return {Scope::Kind::kThreads, {static_cast<uint32_t>(::getpid())}, {}, {scope_.cpus[0]}};
  }

  [[nodiscard]] bool would_open(const pmu::EventPlan& plan, const Scope& scope) const {
    try {
      const EventSet probe(plan.name, plan.kernel, scope, capabilities_);
      return true;
    } catch (const Refusal&) {
      return false;
    }
  }

  void widen_if_short_of_descriptors() {
    const uint64_t limit = raise_file_limit();
    const size_t threads = scope_.is_per_task() ? scope_.threads().size() : 1;
    const uint64_t per_thread = scope_.cpus.size() * (options_.request.branch_filter != 0 ? 2 : 1) +
                                (needs_tracker() ? capabilities_.online_cpus.size() : 0);
    const uint64_t needed = threads * per_thread + kSpareDescriptors;
    if (needed <= limit || threads <= 1) return;
    const std::string shortage =
        fmt::format("{} on {} need {} open files, and the limit is {}", counted(threads, "thread"),
                    counted(scope_.cpus.size(), "CPU"), needed, limit);
    if (!would_open({.kernel = pmu::plan_tracker(options_.request)}, scope_.widened())) {
      throw Error(shortage,
                  fmt::format("raise it (ulimit -n {}), or {}", needed, paranoid_remedy(0)));
    }
    diagnostics_.note(shortage + ", so whole CPUs are sampled and other tasks filtered out");
    opened_.picks_tasks = true;
  }

  void open_ibs() {
    if (!capabilities_.ibs) throw Refusal(ENOENT, explain_missing_ibs(capabilities_.cpu));
    const bool has_swfilt = capabilities_.ibs->has("swfilt");
    const pmu::IbsPlan plan = pmu::plan_ibs(opened_.request, capabilities_);
    try {
      add(Job::kMemory, plan);
    } catch (const Refusal& refusal) {
      if (refusal.is_for_permission() && has_swfilt && opened_.request.modes == Modes::kBoth) {
        opened_.request.modes = Modes::kUser;
        open_ibs();
        return diagnostics_.note("sampling user mode only; for the kernel too, " +
                                 paranoid_remedy(1));
      }
      // Old kernels have IBS only for whole CPUs.
      if (refusal.code() != EINVAL || has_swfilt || opened_.picks_tasks ||
          scope_.kind == Scope::Kind::kEverything) {
        throw;
      }
      opened_.picks_tasks = true;
      return open_ibs();
    }
    const bool opened_per_task = scope_.is_per_task() && !opened_.picks_tasks;
    const bool is_old = !has_swfilt && !opened_per_task && !would_open(plan, own_thread());
    opened_.source = SourceKind::kIbs;
    opened_.rung = is_old ? Rung::kRawRegisters : plan.rung;
    opened_.hardware_latency_filter = plan.hardware_latency_filter;
  }

  void open_software() {
    if (!AMDMEM_HAS_X86) {
      throw Error("amdmem can record loads and stores only on x86-64",
                  "record with perf mem record, and read its file with amdmem");
    }
    opened_.request.modes = Modes::kUser;
    add(Job::kMemory, pmu::plan_software(opened_.request, capabilities_));
    opened_.source = SourceKind::kSoftware;
  }

  void open_memory_source() {
    if (options_.source == SourceKind::kSoftware) return open_software();
    if (!AMDMEM_HAS_X86 && options_.source == SourceKind::kAuto &&
        options_.request.branch_filter != 0) {
      return diagnostics_.note("recording branches only: loads and stores need x86-64");
    }
    const bool picked_tasks = opened_.picks_tasks;
    try {
      open_ibs();
    } catch (const Refusal& refusal) {
      if (!options_.option_that_needs_ibs.empty()) {
        throw Error(
            fmt::format("{} needs IBS, but {}", options_.option_that_needs_ibs, refusal.what()),
            fmt::format("leave it out to use the software source, or {}", refusal.remedy()));
      }
      if (options_.source == SourceKind::kIbs) throw;
      opened_.picks_tasks = picked_tasks;
      open_software();
      diagnostics_.note(fmt::format(
          "no IBS ({}), so using the software source: it sees no cache levels, HITMs, latencies "
          "or kernel code",
          refusal.what()));
    }
  }

  // Tries the filters one at a time, to name those at fault.
  [[nodiscard]] Error explain_branch_refusal(const Refusal& refusal) const {
    const auto accepts = [&](uint64_t filter) {
      pmu::SamplingRequest request = options_.request;
      request.branch_filter = filter;
      request.modes = Modes::kUser;
      return would_open(pmu::plan_branches(request, capabilities_, false), own_thread()) ||
             (has_brs() &&
              would_open(pmu::plan_branches(request, capabilities_, true), own_thread()));
    };
    std::vector<std::string> asked, refused;
    const auto& names = pmu::branch_filter_names();
    for (size_t bit = std::bit_width(unsigned{PERF_SAMPLE_BRANCH_PLM_ALL}); bit < names.size();
         ++bit) {
      if (bit_field(options_.request.branch_filter, bit, 1) == 0) continue;
      asked.push_back(names[bit]);
      const uint64_t filter = uint64_t{1} << bit;
      if (!accepts(filter) && !accepts(filter | PERF_SAMPLE_BRANCH_ANY))
        refused.push_back(names[bit]);
    }
    if (!accepts(PERF_SAMPLE_BRANCH_ANY)) {
      return {fmt::format("cannot record branches with the filter {}: this machine has no branch "
                          "stack ({})",
                          join(asked, ","), refusal.what()),
              "leave out -b and -j; on AMD they need Zen 3 or later, outside a virtual machine"};
    }
    if (!refused.empty()) {
      return {fmt::format("this CPU refuses the branch filter {}", join(refused, ",")),
              "leave that out of -j, or use -b for all branches"};
    }
    if (asked.size() < 2) return refusal;
    return {fmt::format("this CPU refuses the branch filters {} together", join_as_prose(asked)),
            "give -j only one of them"};
  }

  [[nodiscard]] bool has_brs() const { return capabilities_.cpu.zen_generation() == 3; }

  void open_branches() {
    pmu::SamplingRequest request = options_.request;
    for (bool for_brs = false;;) {
      try {
        return add(Job::kBranches, pmu::plan_branches(request, capabilities_, for_brs));
      } catch (const Refusal& refusal) {
        if (refusal.is_for_permission()) {
          if (request.modes != Modes::kBoth) throw;
          request.modes = Modes::kUser;
        } else if (!for_brs && has_brs()) {
          for_brs = true;
        } else {
          throw explain_branch_refusal(refusal);
        }
      }
    }
  }

  const RecordOptions& options_;
  const Scope& scope_;
  const pmu::Capabilities& capabilities_;
  Diagnostics& diagnostics_;
  OpenedEvents opened_;
};

}  // namespace

std::string OpenedEvents::filtering() const {
  if (source != SourceKind::kIbs) return "filtered by amdmem";
  std::string text = rung == Rung::kKernelFilters ? "filtered by the kernel" : "filtered by amdmem";
  if (rung == Rung::kKernelPicksMode && request.modes != Modes::kBoth) {
    text += ", the mode by the kernel";
  }
  if (rung == Rung::kRawRegisters) text += ", from raw registers";
  if (request.min_latency != 0) {
    text += hardware_latency_filter ? ", the latency in hardware" : ", the latency in software";
  }
  return text;
}

OpenedEvents open_events(const RecordOptions& options, const Scope& scope,
                         const pmu::Capabilities& capabilities, Diagnostics& diagnostics) {
  return Opener(options, scope, capabilities, diagnostics).open_all();
}

}  // namespace amdmem::record
