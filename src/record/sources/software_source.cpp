#include "record/sources/code_reader.h"
#include "record/sources/machine_state.h"
#include "record/sources/page_probe.h"
#include "record/sources/source.h"

namespace amdmem::record {
namespace {

using namespace perfdata;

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
    // Most are then of processes that have ended.
    constexpr size_t kMostRemembered = 1 << 16;
    if (ticks_.size() > kMostRemembered) ticks_.clear();
    TickHeader& tick = ticks_[{sample.cpu, sample.pid}];
    const bool has_code = find_accesses(sample, code);
    std::erase_if(accesses_, [&](const x86::Access& access) {
      return !(request_.loads && access.load) && !(request_.stores && access.store);
    });
    // A tick on an access counts for its instruction, whether or not the address is known.
    const bool is_on_access = !accesses_.empty() && accesses_[0].blamed;
    const auto first_known = std::find_if(accesses_.begin(), accesses_.end(),
                                          [](const x86::Access& access) { return access.known; });
    const bool keeps_first =
        is_on_access && (first_known == accesses_.end() || !first_known->blamed);
    accesses_.erase(std::remove_if(accesses_.begin() + keeps_first, accesses_.end(),
                                   [](const x86::Access& access) { return !access.known; }),
                    accesses_.end());
    const uint8_t facts = has_code ? 0 : kTickInUnreadCode;
    if (accesses_.empty() && is_tally_due(tick, sample.time)) {
      tick.facts = facts;
      sample.addr = 0;
      sample.data_src.word = DataSource::kUnknown;
      raw_.clear();
      sample.raw = raw_.put(std::exchange(tick, {})).bytes();
      return Outcome::kKeptAsNearby;
    }
    if (accesses_.empty()) {
      tick.skipped_ticks += sample.ticks;
      tick.hidden_ticks += has_code ? 0 : sample.ticks;
      return Outcome::kFiltered;
    }
    tick.facts = is_on_access ? probe_page(sample) : facts;
    describe(sample, std::exchange(tick, {}));
    return accesses_[0].blamed ? Outcome::kKept : Outcome::kKeptAsNearby;
  }

 private:
  // A skipped tick is counted in the next stored one, so a long stretch without accesses stores
  // some for that alone. All CPUs do so in the same millisecond of four, which shows who ran at
  // once.
  [[nodiscard]] bool is_tally_due(const TickHeader& tick, uint64_t time) const {
    constexpr uint32_t kLongStretch = 12, kMillisecondBits = 20;
    return request_.loads && request_.stores && tick.skipped_ticks >= kLongStretch &&
           (time >> kMillisecondBits) % 4 == 0;
  }

  // The timer has no page sizes, so a few ticks a second ask the live process.
  uint8_t probe_page(const Sample& sample) {
    constexpr uint64_t kNanosecondsApart = 8'000'000;
    constexpr uint32_t kMostApart = 12;
    if (!accesses_[0].known || sample.time < next_probe_) return 0;
    next_probe_ = sample.time + kNanosecondsApart * std::min(sample.ticks, kMostApart);
    const std::optional<bool> is_huge = is_on_huge_page(sample.pid, accesses_[0].address);
    return !is_huge ? 0 : *is_huge ? kTickOnHugePage : kTickOnSmallPage;
  }

  // False if the instruction that has just run could not be read or decoded.
  bool find_accesses(const Sample& sample, CodeReader& code) {
    accesses_.clear();
    const std::optional<x86::MachineState> state = machine_state_of(sample);
    const x86::AccessPlan* plan =
        state ? code.plan_at({sample.pid, sample.ip, sample.time}) : nullptr;
    if (plan == nullptr) return false;
    plan->resolve(*state, accesses_);
    return !plan->follows_unknown_code;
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
    tick.flags = access_flags(own);
    tick.neighbour_count = accesses_.size() - 1;
    raw_.clear();
    raw_.put(tick);
    for (const x86::Access& other : std::span(accesses_).subspan(1)) {
      raw_.put(Neighbour{other.address, other.ip_delta - own.ip_delta, other.width,
                         access_flags(other)});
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
  // Those not stored since the last that was, by CPU and process, so that --pid counts its own.
  std::map<std::pair<uint32_t, uint32_t>, TickHeader> ticks_;
  uint64_t next_probe_ = 0;
  std::vector<x86::Access> accesses_;
  ByteBuffer raw_, callchain_;
};

}  // namespace

std::unique_ptr<Source> make_software_source(const pmu::SamplingRequest& request,
                                             const pmu::Capabilities& capabilities) {
  return std::make_unique<SoftwareSource>(request, capabilities);
}

}  // namespace amdmem::record
