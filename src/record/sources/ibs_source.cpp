#include "amdmem/pmu/ibs_registers.h"
#include "record/kernel/refusal.h"
#include "record/sources/first_frame.h"
#include "record/sources/source.h"

namespace amdmem::record {
namespace {

using namespace perfdata;
using pmu::Modes;
using pmu::Rung;

bool is_kernel_address(uint64_t address) { return static_cast<int64_t>(address) < 0; }

// Applies every filter whatever the kernel has done, so that all rungs keep the same samples.
class IbsSource : public Source {
 public:
  IbsSource(pmu::SamplingRequest request, pmu::Capabilities capabilities)
      : request_(std::move(request)), capabilities_(std::move(capabilities)) {}

  [[nodiscard]] Traits traits() const override { return {SourceKind::kIbs, "IBS"}; }

  void probe(Prober& kernel, Diagnostics& diagnostics) override {
    if (!capabilities_.ibs) throw Refusal(ENOENT, explain_missing_ibs(capabilities_.cpu));
    capabilities_.ibs->has("swfilt") ? open_with_swfilt(kernel, diagnostics) : open_plain(kernel);
    if (!capabilities_.cpu.reports_hitm()) {
      diagnostics.note("Zen 3 never reports HITMs, so c2c will go by addresses and times");
    }
  }

  Outcome convert(Sample& sample, CodeReader& code) override {
    const auto op = pmu::IbsOp::parse(sample.raw);
    if (op) fill_from_registers(*op, sample);
    ++ops_;
    if (!sample.data_src.is_load() && !sample.data_src.is_store()) return Outcome::kFiltered;
    ++memory_ops_;
    addresses_ += sample.addr != 0;
    if (!has_wanted_mode(sample, op)) return Outcome::kFiltered;

    const x86::Access access = op ? access_in(*op) : access_of_instruction(sample, code);
    const bool wanted = request_.min_latency != 0
                            ? sample.weight > request_.min_latency
                            : (request_.loads && access.load) || (request_.stores && access.store);
    if (!wanted || !fills_a_period(sample)) return Outcome::kFiltered;
    // The kernel calls an op that does both a load.
    if (!request_.loads) {
      sample.data_src.word = (sample.data_src.word & ~PERF_MEM_S(OP, LOAD)) | PERF_MEM_S(OP, STORE);
    }
    sample.cpu_reserved = pack_access(access.width, (access.load ? kAccessLoad : 0) |
                                                        (access.store ? kAccessStore : 0) |
                                                        (access.locked ? kAccessLocked : 0));
    start_chain_at_sample(sample, code, callchain_);
    // The period stays the sample's own: the ops filtered out were not loads or stores.
    return Outcome::kKept;
  }

  [[nodiscard]] std::string filtering() const override {
    std::string text =
        plan_.rung == Rung::kKernelFilters ? "filtered by the kernel" : "filtered by amdmem";
    if (plan_.rung == Rung::kKernelPicksMode && request_.modes != Modes::kBoth) {
      text += ", the mode by the kernel";
    }
    if (plan_.rung == Rung::kRawRegisters) text += ", from raw registers";
    if (request_.min_latency == 0) return text;
    return text + ", the latency in " + (plan_.hardware_latency_filter ? "hardware" : "software");
  }

  [[nodiscard]] std::optional<Rung> rung() const override { return plan_.rung; }

  [[nodiscard]] double share_delivered() const override {
    constexpr double kFewMemoryOps = 0.1;
    if (plan_.hardware_latency_filter || request_.l3_miss_only) return 0;
    return plan_.rung == Rung::kKernelFilters ? kFewMemoryOps : 1;
  }

  [[nodiscard]] SourceDefect defect(bool was_silent) const override {
    // A third of most programs' ops use memory, and nearly all of those have an address.
    constexpr uint64_t kEnoughOps = 200, kEnoughMemoryOps = 20;
    if (was_silent) return SourceDefect::kNoSamples;
    if (ops_ >= kEnoughOps && memory_ops_ == 0) return SourceDefect::kNoLoadsOrStores;
    if (memory_ops_ >= kEnoughMemoryOps && addresses_ * 10 < memory_ops_)
      return SourceDefect::kNoAddresses;
    return SourceDefect::kNone;
  }

  [[nodiscard]] std::vector<std::string> blind_spots() const override {
    const pmu::CpuModel& cpu = capabilities_.cpu;
    std::vector<std::string> spots{"the latency of stores, and of loads that hit the L1 cache"};
    if (plan_.rung != Rung::kRawRegisters) {
      spots.emplace_back("the width of the kernel's accesses, and which of its loads also write");
    }
    if (!cpu.reports_hitm()) {
      spots.emplace_back("HITMs, which Zen 3 never reports: c2c goes by addresses and times");
    }
    if (cpu.has_erratum_1293()) {
      spots.emplace_back(
          "the level of prefetches, and of misses that wait for a buffer (erratum 1293)");
    }
    if (cpu.zen_generation() < 4) {
      spots.emplace_back("which L3 complex within a node a line came from");
    }
    return spots;
  }

 private:
  // To reach a frequency, the kernel starts each thread, on each CPU, at the shortest period, and
  // takes some 25 samples to settle. Those are merged until they stand for most of a usual period,
  // so that samples can be counted.
  bool fills_a_period(Sample& sample) {
    constexpr uint64_t kSlowestClock = 1'000'000'000, kMostOfAMegahertz = 750'000;
    const bool counts_all_cycles = plan_.kernel.config == 0 && !plan_.hardware_latency_filter;
    if (!plan_.kernel.freq || !counts_all_cycles) return true;
    const uint64_t least =
        std::max(kSlowestClock, capabilities_.cpu.megahertz * kMostOfAMegahertz) /
        plan_.kernel.sample_freq;
    if (sample.period >= least) return true;
    unspent_cycles_ += sample.period;
    if (unspent_cycles_ < least) return false;
    unspent_cycles_ -= least;
    sample.period = least;
    return true;
  }

  void open_with_swfilt(Prober& kernel, Diagnostics& diagnostics) {
    try {
      kernel.open(plan_ = pmu::plan_ibs(request_, capabilities_));
    } catch (const Refusal& refusal) {
      if (!refusal.is_for_permission() || request_.modes != Modes::kBoth) throw;
      request_.modes = Modes::kUser;
      kernel.open(plan_ = pmu::plan_ibs(request_, capabilities_));
      diagnostics.note("sampling user mode only; for the kernel too, " +
                       paranoid_remedy(1, capabilities_));
    }
  }

  // A kernel that has IBS for tasks also decodes it. One that has it only for whole CPUs may not.
  void open_plain(Prober& kernel) {
    plan_ = pmu::plan_ibs(request_, capabilities_);
    if (!kernel.opens_for_a_task(plan_)) {
      plan_ = pmu::plan_ibs_by_registers(request_, capabilities_);
      kernel.watch_whole_cpus();
    }
    kernel.open(plan_);
  }

  void fill_from_registers(const pmu::IbsOp& op, Sample& sample) const {
    if (!sample.data_src.is_load() && !sample.data_src.is_store()) {
      sample.data_src = op.data_source(capabilities_.cpu);
    }
    sample.addr = op.has_address() ? op.linear_address : 0;
    sample.weight = op.is_missing_load() ? op.miss_latency() : 0;
    sample.instruction_latency = op.is_missing_load() ? op.tag_to_retire() : 0;
    if (request_.physical_addresses && sample.phys_addr == 0 && op.has_physical_address()) {
      sample.phys_addr = op.physical_address;
    }
    if (request_.data_page_sizes && sample.data_page_size == 0) {
      sample.data_page_size = op.page_size();
    }
  }

  static x86::Access access_in(const pmu::IbsOp& op) {
    return {.width = op.width(),
            .load = op.is_load(),
            .store = op.is_store(),
            .locked = op.is_locked()};
  }

  // The op is one of its instruction's accesses: a `push` from memory has two.
  x86::Access access_of_instruction(const Sample& sample, CodeReader& code) const {
    constexpr uint8_t kZen1OpBytes = 16;
    const DataSource source = sample.data_src;
    // Only a write takes a lock; and a kernel that was asked for stores gives nothing else.
    const bool writes = source.is_store() || source.is_locked() ||
                        (plan_.rung == Rung::kKernelFilters && !request_.loads);
    x86::Access op{.load = source.is_load(), .store = writes, .locked = source.is_locked()};
    const bool is_exact = (sample.misc & PERF_RECORD_MISC_EXACT_IP) != 0;
    const auto* accesses = is_exact && sample.cpumode() == PERF_RECORD_MISC_USER
                               ? code.accesses_at({sample.pid, sample.ip, sample.time})
                               : nullptr;
    if (accesses == nullptr) return op;
    const x86::Access* only = nullptr;
    for (const x86::Access& access : *accesses) {
      if (!(source.is_load() ? access.load : access.store)) continue;
      if (only != nullptr && (only->width != access.width || only->store != access.store))
        return op;
      only = &access;
    }
    if (only == nullptr) return op;
    op.width =
        capabilities_.cpu.zen_generation() == 1 ? std::min(only->width, kZen1OpBytes) : only->width;
    op.store = op.store || only->store;
    op.locked = op.locked || only->locked;
    return op;
  }

  [[nodiscard]] bool has_wanted_mode(const Sample& sample,
                                     const std::optional<pmu::IbsOp>& op) const {
    if (request_.modes == Modes::kBoth) return true;
    if (request_.modes == Modes::kKernel) return sample.cpumode() == PERF_RECORD_MISC_KERNEL;
    // An op of a user instruction can still touch the kernel, as when it traps.
    return sample.cpumode() == PERF_RECORD_MISC_USER && !is_kernel_address(sample.ip) &&
           !is_kernel_address(sample.addr) &&
           !(op && op->is_retired_branch() && is_kernel_address(op->branch_target));
  }

  pmu::SamplingRequest request_;
  pmu::Capabilities capabilities_;
  pmu::IbsPlan plan_;
  ByteBuffer callchain_;
  uint64_t ops_ = 0, memory_ops_ = 0, addresses_ = 0, unspent_cycles_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_ibs_source(const pmu::SamplingRequest& request,
                                        const pmu::Capabilities& capabilities) {
  return std::make_unique<IbsSource>(request, capabilities);
}

}  // namespace amdmem::record
