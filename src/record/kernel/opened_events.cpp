#include "record/kernel/opened_events.h"

#include <fmt/format.h>
#include <unistd.h>

#include "amdmem/base/text.h"
#include "amdmem/perfdata/format.h"

namespace amdmem::record {
namespace {

using Job = OpenedEvent::Job;
using pmu::Modes;

// For the output, /proc and the binaries.
constexpr uint64_t kSpareDescriptors = 32;

class Opener : Prober {
 public:
  Opener(const RecordOptions& options, const Scope& scope, const pmu::Capabilities& capabilities,
         Diagnostics& diagnostics)
      : options_(options),
        request_(options.request),
        scope_(scope),
        capabilities_(capabilities),
        diagnostics_(diagnostics) {}

  OpenedEvents open_all() {
    widen_if_short_of_descriptors();
    open_memory_source();
    check_mappings_are_readable();
    if (request_.branch_filter != 0) open_branches();
    if (needs_tracker(opened_.events[0].plan.may_pause)) {
      perf_event_attr tracker = pmu::plan_tracker(request_);
      // So that its records end as the timer's do, and can share their rings.
      if (opened_.events[0].plan.may_pause) tracker.sample_type |= PERF_SAMPLE_ID;
      add(Job::kTracker, {.name = "dummy:u", .kernel = tracker});
    }
    return std::move(opened_);
  }

 private:
  // The sampling event cannot report mappings while it is off, or on CPUs that it does not watch.
  [[nodiscard]] bool needs_tracker(bool may_pause) const {
    return may_pause || options_.delay_nanoseconds != 0 || scope_.cpus != capabilities_.online_cpus;
  }

  [[nodiscard]] EventSet open_set(Job job, const pmu::EventPlan& plan) const {
    Scope scope = opened_.picks_tasks ? scope_.widened() : scope_;
    if (job == Job::kTracker) scope.cpus = capabilities_.online_cpus;
    perf_event_attr attr = plan.kernel;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | perfdata::kFormatLost;
    attr.enable_on_exec = scope.kind == Scope::Kind::kCommand &&
                          (job == Job::kTracker || options_.delay_nanoseconds == 0);
    if (job == Job::kTracker || (opened_.events.empty() && !needs_tracker(plan.may_pause))) {
      pmu::request_side_band(attr);
    }
    return {plan.name, attr, scope, capabilities_};
  }

  void add(Job job, const pmu::EventPlan& plan) {
    EventSet set = open_set(job, plan);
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
    const auto descriptors = [&](bool may_pause) {
      const uint64_t per_thread = scope_.cpus.size() * (request_.branch_filter != 0 ? 2 : 1) +
                                  (needs_tracker(may_pause) ? capabilities_.online_cpus.size() : 0);
      return threads * per_thread + kSpareDescriptors;
    };
    // To record at all, and with watchpoints, matters more than to pause.
    if (descriptors(true) + kSpareDescriptors > limit) request_.keeps_to_rate = true;
    const uint64_t needed = descriptors(false);
    if (needed <= limit || threads <= 1) return;
    const std::string shortage =
        fmt::format("{} on {} need {} open files, and the limit is {}", counted(threads, "thread"),
                    counted(scope_.cpus.size(), "CPU"), needed, limit);
    if (!would_open({.kernel = pmu::plan_tracker(request_)}, scope_.widened())) {
      throw Error(shortage, fmt::format("raise the hard limit (as root: ulimit -n {}), or {}",
                                        needed, paranoid_remedy(0, capabilities_)));
    }
    diagnostics_.note(shortage + ", so whole CPUs are sampled and other tasks filtered out");
    opened_.picks_tasks = true;
  }

  void open(const pmu::EventPlan& plan) override { add(Job::kMemory, plan); }

  [[nodiscard]] bool opens_for_a_task(const pmu::EventPlan& plan) const override {
    try {
      const EventSet probe(plan.name, plan.kernel, own_thread(), capabilities_);
    } catch (const Refusal& refusal) {
      // Any other cause will be met again, and explained, when the event is really opened.
      return refusal.code() != EINVAL;
    }
    return true;
  }

  void watch_whole_cpus() override {
    opened_.picks_tasks = scope_.kind != Scope::Kind::kEverything;
  }

  void open_memory_source() {
    auto sources = make_sources(request_, capabilities_);
    std::erase_if(sources, [&](const auto& source) {
      return options_.source && source->traits().kind != *options_.source;
    });
    if (sources.empty() && !options_.source && request_.branch_filter != 0) {
      return diagnostics_.note("recording branches only: loads and stores need x86-64");
    }
    const bool picked_tasks = opened_.picks_tasks;
    std::string passed_over;
    std::optional<Refusal> forbidden;  // a better source, for want of permission
    for (auto& source : sources) {
      const Source::Traits traits = source->traits();
      try {
        source->probe(*this, diagnostics_);
      } catch (const Refusal& refusal) {
        if (!options_.option_that_needs_ibs.empty()) {
          throw Error(
              fmt::format("{} needs IBS, but {}", options_.option_that_needs_ibs, refusal.what()),
              fmt::format("leave it out to use the software source, or {}", refusal.remedy()));
        }
        // What allows the better source allows this one too.
        if (source == sources.back() && forbidden && refusal.is_for_permission())
          throw Refusal(*forbidden);
        if (source == sources.back()) throw;
        if (refusal.is_for_permission()) forbidden = refusal;
        passed_over = fmt::format("no {} ({})", traits.title, refusal.what());
        opened_.picks_tasks = picked_tasks;
        continue;
      }
      opened_.source = std::move(source);
      if (passed_over.empty()) return;
      return diagnostics_.note(fmt::format("{}, so using {}: it sees no {}{}", passed_over,
                                           traits.title, traits.misses,
                                           forbidden ? "; for those, " + forbidden->remedy() : ""));
    }
    throw Error("amdmem can record loads and stores only on x86-64",
                "record with perf mem record, and read its file with amdmem");
  }

  // CAP_PERFMON opens events on any process, but may not show its mappings.
  void check_mappings_are_readable() const {
    const auto hidden = scope_.hidden_process();
    if (!hidden) return;
    const std::string cause = fmt::format("the mappings of process {} may not be read", *hidden);
    const char* remedy = "run as root, or with CAP_SYS_PTRACE as well as CAP_PERFMON";
    if (opened_.source && opened_.source->traits().needs_code) throw Error(cause, remedy);
    diagnostics_.warn(fmt::format("{}, so its samples will have no names; {}", cause, remedy));
  }

  // Tries the filters one at a time, to name those at fault.
  [[nodiscard]] Error explain_branch_refusal(const Refusal& refusal) const {
    const auto accepts = [&](uint64_t filter) {
      pmu::SamplingRequest request = request_;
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
      if (bit_field(request_.branch_filter, bit, 1) == 0) continue;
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
    pmu::SamplingRequest request = request_;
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
  pmu::SamplingRequest request_;
  const Scope& scope_;
  const pmu::Capabilities& capabilities_;
  Diagnostics& diagnostics_;
  OpenedEvents opened_;
};

}  // namespace

OpenedEvents open_events(const RecordOptions& options, const Scope& scope,
                         const pmu::Capabilities& capabilities, Diagnostics& diagnostics) {
  return Opener(options, scope, capabilities, diagnostics).open_all();
}

}  // namespace amdmem::record
