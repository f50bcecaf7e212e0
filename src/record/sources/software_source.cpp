#include <absl/container/flat_hash_map.h>
#include <elf.h>

#include "amdmem/x86/access_plan.h"
#include "record/sources/source.h"
#include "record/tasks/binaries.h"

namespace amdmem::record {
namespace {

using namespace perfdata;

constexpr size_t kSampledRegisters = 20;
// Where each register, in encoding order, lies among those that the kernel saves.
constexpr std::array<uint8_t, 16> kSampledAs{0,  2,  3,  1,  7,  6,  4,  5,
                                             12, 13, 14, 15, 16, 17, 18, 19};
constexpr uint64_t kMaxFunctionBytes = 1 << 22, kBytesAhead = 128;
constexpr size_t kMaxCachedPlans = 1 << 18;

class PlanCache {
 public:
  // Null if the code there cannot be read.
  const x86::AccessPlan* at(const Binary& binary, uint64_t offset) {
    if (plans_.size() >= kMaxCachedPlans) *this = {};
    const auto [entry, is_new] = plans_.try_emplace(Key{&binary, offset});
    if (is_new) entry->second = make_plan(binary, offset);
    return entry->second ? &*entry->second : nullptr;
  }

 private:
  using Key = std::pair<const Binary*, uint64_t>;

  std::optional<x86::AccessPlan> make_plan(const Binary& binary, uint64_t offset) {
    const symbols::ElfFile* elf = binary.code();
    if (elf == nullptr || elf->machine() != EM_X86_64) return std::nullopt;
    const auto address = elf->address_of(offset);
    const auto function = address ? elf->function_at(*address) : std::nullopt;
    if (!function || function->end - function->start > kMaxFunctionBytes) {
      return x86::plan_ahead(elf->bytes_at(offset, kBytesAhead));
    }
    const auto code =
        functions_.try_emplace(Key{&binary, function->start}, elf->bytes_of(*function));
    return code.first->second.plan_at(*address - function->start);
  }

  absl::flat_hash_map<Key, std::optional<x86::AccessPlan>> plans_;
  std::map<Key, x86::FunctionCode> functions_;
};

uint8_t flags_of(const x86::Access& access) {
  return (access.load ? kAccessLoad : 0) | (access.store ? kAccessStore : 0) |
         (access.locked ? kAccessLocked : 0);
}

class SoftwareSource : public Source {
 public:
  SoftwareSource(const pmu::SamplingRequest& request, const ProcessTable& processes)
      : loads_(request.loads), stores_(request.stores), processes_(processes) {}

  Outcome convert(Sample& sample) override {
    TickHeader& tick = ticks_[sample.cpu];
    const bool has_code = find_accesses(sample);
    std::erase_if(accesses_, [&](const x86::Access& access) {
      return !(loads_ && access.load) && !(stores_ && access.store);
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
  bool find_accesses(const Sample& sample) {
    accesses_.clear();
    const Registers& registers = sample.user_registers;
    if (sample.cpumode() != PERF_RECORD_MISC_USER || registers.abi != PERF_SAMPLE_REGS_ABI_64 ||
        registers.values.size() != kSampledRegisters) {
      return false;
    }
    const auto* mapping = processes_.mapping_at(sample.pid, sample.ip);
    if (mapping == nullptr || mapping->binary == nullptr) return false;
    const x86::AccessPlan* plan = plans_.at(
        *mapping->binary, sample.ip - mapping->origin->start + mapping->origin->page_offset);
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
    const uint64_t op = own.store && stores_ ? PERF_MEM_S(OP, STORE) : PERF_MEM_S(OP, LOAD);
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

  bool loads_, stores_;
  const ProcessTable& processes_;
  PlanCache plans_;
  std::map<uint32_t, TickHeader> ticks_;  // by CPU: those not stored since the last that was
  std::vector<x86::Access> accesses_;
  ByteBuffer raw_, callchain_;
};

}  // namespace

std::unique_ptr<Source> make_software_source(const pmu::SamplingRequest& request,
                                             const ProcessTable& processes) {
  return std::make_unique<SoftwareSource>(request, processes);
}

}  // namespace amdmem::record
