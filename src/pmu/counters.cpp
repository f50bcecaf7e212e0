#include "amdmem/pmu/counters.h"

#include <fmt/format.h>

#include <algorithm>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "amdmem/perfdata/format.h"

namespace amdmem::pmu {
namespace {

struct Generic {
  std::string_view name, alias;
  uint32_t type;
  uint64_t config;
};

constexpr Generic kGeneric[] = {
    {"task-clock", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"cpu-clock", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"context-switches", "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"alignment-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", "", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS},
    {"cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES},
    {"ref-cycles", "", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"stalled-cycles-frontend", "idle-cycles-frontend", PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", "idle-cycles-backend", PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
};

// "L1-dcache-load-misses" and the like. Each list is in the kernel's order.
std::optional<uint64_t> cache_config(std::string_view name) {
  const auto caches = split("L1-dcache L1-icache LLC dTLB iTLB branch node", ' ');
  const auto endings =
      split("loads load-misses stores store-misses prefetches prefetch-misses", ' ');
  for (uint64_t cache = 0; cache < caches.size(); ++cache) {
    for (uint64_t at = 0; at < endings.size(); ++at) {
      if (name != fmt::format("{}-{}", caches[cache], endings[at])) continue;
      return cache | at / 2 << 8 | at % 2 << 16;
    }
  }
  return std::nullopt;
}

void choose_named(const std::string& name, CounterPlan& plan) {
  const auto* generic =
      std::find_if(std::begin(kGeneric), std::end(kGeneric),
                   [&](const Generic& one) { return name == one.name || name == one.alias; });
  const auto raw = name.starts_with('r') ? parse_unsigned("0x" + name.substr(1)) : std::nullopt;
  if (generic != std::end(kGeneric)) {
    plan.generic = generic->name;
    plan.attr.type = generic->type;
    plan.attr.config = generic->config;
  } else if (const auto config = raw ? raw : cache_config(name)) {
    plan.attr.type = raw ? PERF_TYPE_RAW : PERF_TYPE_HW_CACHE;
    plan.attr.config = *config;
  } else {
    throw UsageError(fmt::format("there is no event '{}'", name),
                     fmt::format("use one of {}; a cache event such as L1-dcache-load-misses; "
                                 "rNNN; or PMU/terms/",
                                 join(counter_names(), ", ")));
  }
}

}  // namespace

std::vector<std::string> counter_names() {
  std::vector<std::string> names;
  for (const Generic& generic : kGeneric) names.emplace_back(generic.name);
  return names;
}

CounterPlan plan_counter(const EventSyntax& event, const CpuModel& cpu) {
  constexpr uint64_t kOpQueueEmpty = 0xa9;
  CounterPlan plan{.name = event.text};
  if (!event.names_pmu) {
    choose_named(event.name, plan);
  } else if (const auto pmu = read_pmu(event.name)) {
    apply_terms(*pmu, event.terms, plan.attr);
  } else {
    throw UsageError(fmt::format("there is no PMU '{}'", event.name),
                     "this machine has " + join_as_prose(pmu_names()));
  }
  // Older kernels give these names Zen 1's events, which later cores do not have.
  if (cpu.zen_generation() >= 2 && plan.generic == "stalled-cycles-frontend") {
    plan.attr.type = PERF_TYPE_RAW;
    plan.attr.config = kOpQueueEmpty;
  }
  plan.exists = cpu.zen_generation() < 2 || plan.generic != "stalled-cycles-backend";

  perf_event_attr& attr = plan.attr;
  attr.size = perfdata::kWrittenAttrSize;
  attr.disabled = 1;
  attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attr.exclude_kernel = event.user && !event.kernel;
  attr.exclude_user = event.kernel && !event.user;
  attr.exclude_hv = event.user || event.kernel;
  return plan;
}

}  // namespace amdmem::pmu
