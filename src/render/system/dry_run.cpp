#include "amdmem/base/text.h"
#include "amdmem/render/system.h"

namespace amdmem::render {
namespace {

// By bit number.
constexpr std::string_view kSampleFields =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
    "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
    "CODE_PAGE_SIZE WEIGHT_STRUCT";

template <class Names>
std::string set_bits(uint64_t word, const Names& names) {
  std::vector<std::string> set;
  for (size_t bit = 0; bit < names.size(); ++bit) {
    if ((word >> bit & 1) != 0) set.emplace_back(names[bit]);
  }
  return join(set, "|");
}

void print_attr(const perf_event_attr& attr, Output& out) {
  const auto row = [&](std::string_view name, const auto& value) {
    out.print("  {:<26}{}\n", name, value);
  };
  row("type", attr.type);
  row("config", fmt::format("{:#x}", attr.config));
  row("config1", fmt::format("{:#x}", attr.config1));
  row("config2", fmt::format("{:#x}", attr.config2));
  row(attr.freq ? "sample_freq" : "sample_period", attr.sample_period);
  row("sample_type", set_bits(attr.sample_type, split(kSampleFields, ' ')));
  if (attr.branch_sample_type != 0) {
    row("branch_sample_type",
        fmt::format("{:#x} ({})", attr.branch_sample_type,
                    set_bits(attr.branch_sample_type, pmu::branch_filter_names())));
  }
  if (attr.sample_regs_user != 0)
    row("sample_regs_user", fmt::format("{:#x}", attr.sample_regs_user));
#define AMDMEM_FIELD(name) \
  { #name, static_cast < uint64_t>(attr.name) }
  const std::pair<std::string_view, uint64_t> shown_if_set[] = {
      AMDMEM_FIELD(sample_stack_user),
      AMDMEM_FIELD(read_format),
      AMDMEM_FIELD(disabled),
      AMDMEM_FIELD(inherit),
      AMDMEM_FIELD(enable_on_exec),
      AMDMEM_FIELD(exclude_user),
      AMDMEM_FIELD(exclude_kernel),
      AMDMEM_FIELD(exclude_hv),
      AMDMEM_FIELD(exclude_callchain_kernel),
      AMDMEM_FIELD(exclude_callchain_user),
      AMDMEM_FIELD(mmap),
      AMDMEM_FIELD(mmap2),
      AMDMEM_FIELD(mmap_data),
      AMDMEM_FIELD(comm),
      AMDMEM_FIELD(comm_exec),
      AMDMEM_FIELD(task),
      AMDMEM_FIELD(cgroup),
      AMDMEM_FIELD(sample_id_all),
      AMDMEM_FIELD(use_clockid),
      AMDMEM_FIELD(clockid)};
#undef AMDMEM_FIELD
  for (const auto& [name, value] : shown_if_set) {
    if (value != 0) row(name, value);
  }
}

}  // namespace

std::string source_name(std::optional<record::SourceKind> source) {
  return std::string(source ? perfdata::source_name(*source) : "none");
}

void print_dry_run(const record::DryRun& run, Output& out) {
  out.print("Source:      {}\n", source_name(run.source));
  if (run.rung)
    out.print("Filter tier: {} of 4 ({})\n", static_cast<int>(*run.rung), run.filtering);
  out.print("Interrupts:  {} a second with {} busy\n", run.interrupts_per_second,
            counted(run.cpu_count, "CPU"));
  for (const pmu::EventPlan& event : run.events) {
    out.print("\n{}\n", event.name);
    print_attr(event.kernel, out);
  }
}

}  // namespace amdmem::render
