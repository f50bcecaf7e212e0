#include "amdmem/pmu/ibs_registers.h"
#include "record/sources/source.h"

namespace amdmem::record {
namespace {

using namespace perfdata;

bool is_kernel_address(uint64_t address) { return static_cast<int64_t>(address) < 0; }

// Applies every filter whatever the kernel has done, so that all rungs keep the same samples.
class IbsSource : public Source {
 public:
  IbsSource(pmu::SamplingRequest request, pmu::CpuModel cpu)
      : request_(std::move(request)), cpu_(std::move(cpu)) {}

  Outcome convert(Sample& sample) override {
    const auto op = pmu::IbsOp::parse(sample.raw);
    if (!op || !has_wanted_type(*op) || !has_wanted_mode(*op, sample)) return Outcome::kFiltered;

    if (!sample.data_src.is_load() && !sample.data_src.is_store()) {
      sample.data_src = op->data_source(cpu_);
    }
    // The kernel calls an op that does both a load.
    if (!request_.loads) {
      sample.data_src.word = (sample.data_src.word & ~PERF_MEM_S(OP, LOAD)) | PERF_MEM_S(OP, STORE);
    }
    sample.addr = op->has_address() ? op->linear_address : 0;
    sample.weight = op->is_missing_load() ? op->miss_latency() : 0;
    sample.instruction_latency = op->is_missing_load() ? op->tag_to_retire() : 0;
    if (request_.physical_addresses && sample.phys_addr == 0 && op->has_physical_address()) {
      sample.phys_addr = op->physical_address;
    }
    if (request_.data_page_sizes && sample.data_page_size == 0) {
      sample.data_page_size = op->page_size();
    }
    sample.cpu_reserved = pack_access(op->width(), (op->is_load() ? kAccessLoad : 0) |
                                                       (op->is_store() ? kAccessStore : 0) |
                                                       (op->is_locked() ? kAccessLocked : 0));
    // The period stays the sample's own: the ops filtered out were not loads or stores.
    return Outcome::kKept;
  }

 private:
  [[nodiscard]] bool has_wanted_type(const pmu::IbsOp& op) const {
    if (request_.min_latency == 0) {
      return (request_.loads && op.is_load()) || (request_.stores && op.is_store());
    }
    return op.is_missing_load() && op.miss_latency() > request_.min_latency;
  }

  [[nodiscard]] bool has_wanted_mode(const pmu::IbsOp& op, const Sample& sample) const {
    if (request_.modes == pmu::Modes::kBoth) return true;
    if (request_.modes == pmu::Modes::kKernel) return sample.cpumode() == PERF_RECORD_MISC_KERNEL;
    // An op of a user instruction can still touch the kernel, as when it traps.
    return sample.cpumode() == PERF_RECORD_MISC_USER && !is_kernel_address(sample.ip) &&
           !(op.has_address() && is_kernel_address(op.linear_address)) &&
           !(op.is_retired_branch() && is_kernel_address(op.branch_target));
  }

  pmu::SamplingRequest request_;
  pmu::CpuModel cpu_;
};

}  // namespace

std::unique_ptr<Source> make_ibs_source(const pmu::SamplingRequest& request,
                                        const pmu::CpuModel& cpu) {
  return std::make_unique<IbsSource>(request, cpu);
}

}  // namespace amdmem::record
