#include "amdmem/record/diagnosis.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "amdmem/perfdata/watch_log.h"
#include "amdmem/pmu/counters.h"
#include "record/kernel/event_set.h"
#include "record/watch/breakpoints.h"

namespace amdmem::record {
namespace {

using pmu::Capabilities;

class Examination {
 public:
  Diagnosis run() {
    utsname system{};
    ::uname(&system);
    found_.kernel_release = system.release;
    found_.plain_record = attempt({}, true);
    if (!uses_ibs()) attempt({.source = SourceKind::kIbs}, true);
    if (found_.plain_record) {
      attempt({.target = {.all_cpus = true}}, true, "-a, -C and -G fail");
      found_.has_branch_stacks =
          attempt({.request = {.branch_filter = PERF_SAMPLE_BRANCH_ANY}}, false).has_value();
    }
    check_counters();
    check_breakpoints();
    check_settings();
    found_.blind_spots = {"any load or store; recordings made elsewhere can still be read"};
    if (found_.plain_record) found_.blind_spots = found_.plain_record->blind_spots;
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool uses_ibs() const { return found_.plain_record && found_.plain_record->rung; }

  void add_obstacle(std::string problem, std::string fix) {
    const auto repeats = [&](const Obstacle& known) { return known.problem == problem; };
    if (std::any_of(found_.obstacles.begin(), found_.obstacles.end(), repeats)) return;
    found_.obstacles.push_back({std::move(problem), std::move(fix)});
  }

  std::optional<DryRun> attempt(const RecordOptions& options, bool is_obstacle,
                                std::string_view effect = {}) {
    try {
      Diagnostics silent;
      return dry_run(options, silent);
    } catch (const Error& error) {
      const std::string problem =
          fmt::format("{}{}{}", effect, effect.empty() ? "" : ": ", error.what());
      if (is_obstacle) add_obstacle(problem, error.remedy());
      return std::nullopt;
    }
  }

  void check_counters() {
    const Scope self = resolve_scope({}, ::getpid(), capabilities_);
    const pmu::CounterPlan plan =
        pmu::plan_counter(pmu::parse_events("cycles:u")[0], capabilities_.cpu);
    try {
      const EventSet probe(plan.name, plan.attr, self, capabilities_);
      found_.has_counters = true;
    } catch (const Refusal& refusal) {
      if (refusal.is_for_permission() || !capabilities_.cpu.is_virtual) return;
      add_obstacle(
          "this virtual machine has no hardware counters, so stat counts only software events",
          "give it a virtual PMU (QEMU: -cpu host,pmu=on), or use bare metal");
    }
  }

  void check_breakpoints() {
#if AMDMEM_HAS_X86
    const perfdata::BreakpointRefusal refusal{static_cast<uint32_t>(try_breakpoint().refusal)};
    found_.has_watchpoints = refusal.error_number == 0;
    if (found_.has_watchpoints || !found_.plain_record) return;
    add_obstacle(
        fmt::format("hardware breakpoints {}, so findings stay suspected", refusal.cause()),
        refusal.remedy());
#endif
  }

  void check_settings() {
    if (uses_ibs() && found_.plain_record->events[0].stored.exclude_kernel) {
      add_obstacle(fmt::format("perf_event_paranoid is {}, so kernel code is not sampled",
                               capabilities_.paranoid.value_or(0)),
                   paranoid_remedy(1, capabilities_));
    }
    if (capabilities_.ibs && (capabilities_.kptr_restrict >= 2 || describe_kernel().empty())) {
      add_obstacle(
          fmt::format("kernel addresses are hidden (kptr_restrict is {}), so kernel samples "
                      "have no names",
                      capabilities_.kptr_restrict),
          kernel_addresses_remedy(capabilities_));
    }
    if (capabilities_.max_sample_rate < pmu::kDefaultFrequency) {
      add_obstacle(
          fmt::format("the kernel allows only {} samples a second", capabilities_.max_sample_rate),
          "sudo sysctl kernel.perf_event_max_sample_rate=100000");
    }
    if (!found_.plain_record && capabilities_.has_seccomp_filter) {
      add_obstacle("a seccomp filter is in force", kContainerRemedy);
    }
  }

  Diagnosis found_{pmu::read_capabilities()};
  const Capabilities& capabilities_ = found_.capabilities;
};

}  // namespace

Diagnosis diagnose() { return Examination().run(); }

}  // namespace amdmem::record
