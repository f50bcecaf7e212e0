#include "record/sources/code_reader.h"
#include "record/sources/source.h"

namespace amdmem::record {
namespace {

using namespace perfdata;

constexpr size_t kSampledRegisters = 20;
// Where each register, in encoding order, lies among those that the kernel saves.
constexpr std::array<uint8_t, 16> kSampledAs{0,  2,  3,  1,  7,  6,  4,  5,
                                             12, 13, 14, 15, 16, 17, 18, 19};

uint8_t flags_of(const x86::Access& access) {
  return (access.load ? kAccessLoad : 0) | (access.store ? kAccessStore : 0) |
         (access.locked ? kAccessLocked : 0);
}

class SoftwareSource : public Source {
 public:
  SoftwareSource(pmu::SamplingRequest request, pmu::Capabilities capabilities)
      : request_(std::move(request)), capabilities_(std::move(capabilities)) {}

  [[nodiscard]] Traits traits() const override {
    return {SourceKind::kSoftware, "the software source",
            "cache levels, HITMs, latencies or kernel code", true};
  }

  void probe(Prober& kernel, Diagnostics& /*diagnostics*/) override {
    kernel.open(pmu::plan_software(request_, capabilities_));
  }

  [[nodiscard]] std::vector<std::string> blind_spots() const override {
    return {"cache levels, HITMs, latencies and TLB misses, which need IBS",
            "kernel code and 32-bit programs",
            "thread-local addresses, and those whose register has been overwritten"};
  }

  Outcome convert(Sample& sample, CodeReader& code) override {
    TickHeader& tick = ticks_[sample.cpu];
    const bool has_code = find_accesses(sample, code);
    std::erase_if(accesses_, [&](const x86::Access& access) {
      return !(request_.loads && access.load) && !(request_.stores && access.store);
    });
    const bool hidden = !has_code || (!accesses_.empty() && accesses_[0].blamed);
    std::erase_if(accesses_, [](const x86::Access& access) { return !access.known; });
    if (accesses_.empty()) {
      ++tick.skipped_ticks;
      tick.hidden_ticks += hidden;
      return hidden ? Outcome::kHidden : Outcome::kFiltered;
    }
    describe(sample, std::exchange(tick, {}));
    return accesses_[0].blamed ? Outcome::kKept : Outcome::kKeptAsNearby;
  }

 private:
  bool find_accesses(const Sample& sample, CodeReader& code) {
    accesses_.clear();
    const Registers& registers = sample.user_registers;
    if (sample.cpumode() != PERF_RECORD_MISC_USER || registers.abi != PERF_SAMPLE_REGS_ABI_64 ||
        registers.values.size() != kSampledRegisters) {
      return false;
    }
    const x86::AccessPlan* plan = code.plan_at({sample.pid, sample.ip, sample.time});
    if (plan == nullptr) return false;
    x86::MachineState state{.ip = sample.ip, .stack = sample.user_stack};
    for (size_t at = 0; at < kSampledAs.size(); ++at) {
      state.registers[at] = registers.values[kSampledAs[at]];
    }
    plan->resolve(state, accesses_);
    return true;
  }

  // The first access becomes the sample, and the others its neighbours.
  void describe(Sample& sample, TickHeader tick) {
    const x86::Access& own = accesses_[0];
    move_to_instruction(sample, sample.ip + own.ip_delta);
    sample.addr = own.address;
    const uint64_t op = own.store && request_.stores ? PERF_MEM_S(OP, STORE) : PERF_MEM_S(OP, LOAD);
    sample.data_src.word = (DataSource::kUnknown & ~PERF_MEM_S(OP, NA)) | op;
    if (own.locked) sample.data_src.word ^= PERF_MEM_S(LOCK, NA) | PERF_MEM_S(LOCK, LOCKED);

    tick.width = own.width;
    tick.flags = flags_of(own);
    tick.neighbour_count = accesses_.size() - 1;
    raw_.clear();
    raw_.put(tick);
    for (const x86::Access& other : std::span(accesses_).subspan(1)) {
      raw_.put(
          Neighbour{other.address, other.ip_delta - own.ip_delta, other.width, flags_of(other)});
    }
    sample.raw = raw_.bytes();
  }

  // The saved registers stay those of the interrupt, which is what unwinding needs.
  void move_to_instruction(Sample& sample, uint64_t ip) {
    if (sample.callchain.size() >= 2 && sample.callchain[1] == sample.ip) {
      callchain_.clear();
      callchain_.put_bytes(sample.callchain.bytes()).patch(sizeof ip, ip);
      sample.callchain = Words(callchain_.bytes());
    }
    sample.ip = ip;
  }

  pmu::SamplingRequest request_;
  pmu::Capabilities capabilities_;
  std::map<uint32_t, TickHeader> ticks_;  // by CPU: those not stored since the last that was
  std::vector<x86::Access> accesses_;
  ByteBuffer raw_, callchain_;
};

}  // namespace

std::unique_ptr<Source> make_software_source(const pmu::SamplingRequest& request,
                                             const pmu::Capabilities& capabilities) {
  return std::make_unique<SoftwareSource>(request, capabilities);
}

}  // namespace amdmem::record
