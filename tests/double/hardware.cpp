#include <array>
#include <bit>
#include <cstddef>
#include <map>

#include "double.h"

namespace kernel_double {
namespace {

constexpr uint64_t kKernelCode = 0xffffffff81000100, kStaleAddress = 0x5a5a5a5a;
constexpr uint64_t kTagToRetire = 400, kPeriod = 600000, kRipInvalid = uint64_t{1} << 38;

bool is_missing_load(const Op& op) { return op.load && op.origin != Origin::kL1; }
uint64_t latency_of(const Op& op) { return is_missing_load(op) ? op.latency : 0; }

bool is_dropped(const perf_event_attr& attr, const Op& op) {
  const int kernel = number("DOUBLE_KERNEL");
  const uint64_t threshold = has_ldlat() ? attr.config1 & kLatencyMask : 0;
  const bool forces_l3_miss = threshold != 0 && (number("DOUBLE_ZEN") == 5 || kernel < 701);
  if (((attr.config & kL3MissOnly) != 0 || forces_l3_miss) && op.origin <= Origin::kOwnComplex) {
    return true;
  }
  if (threshold != 0 && latency_of(op) <= threshold) return true;
  if (op.in_kernel ? attr.exclude_kernel : attr.exclude_user) return true;
  if (attr.exclude_kernel && static_cast<int64_t>(op.address) < 0) return true;
  if (kernel != 616 || (attr.config1 & (kLdop | kStop)) == 0) return false;
  return !((attr.config1 & kLdop) != 0 && op.load) && !((attr.config1 & kStop) != 0 && op.store);
}

// Finds the fields of a sample that has no READ, branch stack or AUX.
class Fields {
 public:
  Fields(const perf_event_attr& attr, Record& record) : type_(attr.sample_type), record_(record) {}

  uint64_t& operator[](uint64_t field) {
    if ((type_ & field) == 0) return unused_;
    size_t at = 1;
    for (const uint64_t one : kLeading) {
      if ((one & field) != 0) return record_[at];
      at += (type_ & one) != 0;
    }
    at = record_.size();
    for (const uint64_t one : kTrailing) {
      at -= (type_ & one) != 0;
      if ((one & field) != 0) break;
    }
    return record_[at];
  }

  [[nodiscard]] Record::iterator callchain() const {
    auto at = record_.begin() + 1;
    for (const uint64_t one : kLeading) at += (type_ & one) != 0 ? 1 : 0;
    return at;
  }

  // Where RAW, and then the branch stack, belong. Until they are there, the registers are.
  [[nodiscard]] Record::iterator after_callchain() const {
    const auto chain = callchain();
    return (type_ & PERF_SAMPLE_CALLCHAIN) != 0 ? chain + 1 + static_cast<ptrdiff_t>(*chain)
                                                : chain;
  }

 private:
  static constexpr uint64_t kLeading[] = {
      PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,   PERF_SAMPLE_TID,
      PERF_SAMPLE_TIME,       PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
      PERF_SAMPLE_STREAM_ID,  PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD};
  static constexpr uint64_t kTrailing[] = {  // from the end
      PERF_SAMPLE_CODE_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, PERF_SAMPLE_CGROUP,
      PERF_SAMPLE_PHYS_ADDR,      PERF_SAMPLE_DATA_SRC,       PERF_SAMPLE_WEIGHT_TYPE};

  uint64_t type_, unused_ = 0;
  Record& record_;
};

Op next_op(const perf_event_attr& attr, int cpu, uint64_t index, Record& record) {
  Fields fields(attr, record);
  const uint64_t task = fields[PERF_SAMPLE_TID];
  if (!has_real_ops()) return op_of_mix(index, task >> 32);
  const auto abi = fields.after_callchain();
  const bool has_registers = *abi == PERF_SAMPLE_REGS_ABI_64;
  Op op = has_registers ? op_of_program(static_cast<uint32_t>(task), &abi[1]) : Op{};
  if (op.address != 0) {
    pass_through_caches(op, static_cast<uint32_t>(task), cpu, fields[PERF_SAMPLE_TIME]);
  }
  // The kernel gives the interrupt's registers, but with the op's address in them.
  if (op.ip != 0) abi[1 + kIpRegister] = op.ip;
  if ((attr.sample_type & PERF_SAMPLE_REGS_USER) == 0) {
    record.erase(abi, abi + 1 + (*abi != 0 ? kRegisterCount : 0));
  }
  return op;
}

Op with_fault(Op op) {
  const std::string_view fault = setting("DOUBLE_FAULT");
  if (fault == "no-ops") return {.ip = op.ip};
  if (fault == "no-addresses") op.address = 0;
  if (fault == "wrong-addresses" && op.address != 0) op.address += 8;
  if (fault == "no-hitms") op.was_modified = false;
  if (fault == "all-hit") op.origin = Origin::kL1;
  return op;
}

// The chain is the interrupt's, which now and then has found the task in the kernel.
void skid_into_kernel(const perf_event_attr& attr, Record& record) {
  if ((attr.sample_type & PERF_SAMPLE_CALLCHAIN) == 0 || attr.exclude_callchain_kernel) return;
  const auto chain = Fields(attr, record).callchain();
  *chain += 2;
  record.insert(chain + 1, {static_cast<uint64_t>(PERF_CONTEXT_KERNEL), kKernelCode + 1});
}

void simulate_op(const perf_event_attr& attr, const Op& op, uint64_t index, Record& record) {
  if (index % 7 == 0) skid_into_kernel(attr, record);
  Fields fields(attr, record);
  const int guests = number("DOUBLE_GUEST");
  auto header = std::bit_cast<perf_event_header>(record[0]);
  header.misc = op.in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
  if (guests != 0 && index % guests == 0) header.misc = PERF_RECORD_MISC_GUEST_USER;
  if (op.ip != 0) header.misc |= PERF_RECORD_MISC_EXACT_IP;
  record[0] = std::bit_cast<uint64_t>(header);
  if (op.ip != 0 || op.in_kernel) fields[PERF_SAMPLE_IP] = op.in_kernel ? kKernelCode : op.ip;
  const uint64_t physical = op.address & 0xffffff;
  const IbsRegisters registers = registers_of(op);

  fields[PERF_SAMPLE_DATA_SRC] = data_source_of(registers);
  if (number("DOUBLE_KERNEL") >= 601) {
    fields[PERF_SAMPLE_ADDR] = op.address;
    fields[PERF_SAMPLE_PHYS_ADDR] = physical;
    fields[PERF_SAMPLE_DATA_PAGE_SIZE] = op.address != 0 ? 4096 : 0;
    fields[PERF_SAMPLE_WEIGHT] = latency_of(op);
    fields[PERF_SAMPLE_WEIGHT_STRUCT] = is_missing_load(op) ? op.latency | kTagToRetire << 32 : 0;
  }
  if ((attr.sample_type & PERF_SAMPLE_RAW) == 0) return;
  constexpr uint64_t kRawSize = 68, kEnabledAndValid = 3 << 17;
  const uint64_t control = attr.config | kEnabledAndValid | (kPeriod >> 4);
  record.insert(fields.after_callchain(),
                {registers.caps << 32 | kRawSize, control, fields[PERF_SAMPLE_IP],
                 kTagToRetire << 16 | 5 | (op.ip == 0 ? kRipInvalid : 0), registers.data2,
                 registers.data3, op.address != 0 ? op.address : kStaleAddress, physical, 0});
}

// One branch of each speculation outcome; the first is mispredicted.
void simulate_branches(const perf_event_attr& attr, Record& record) {
  Fields fields(attr, record);
  const uint64_t ip = fields[PERF_SAMPLE_IP];
  const uint64_t outcomes = setting("DOUBLE_CORE") == "lbr" ? 1 << 24 : 0;
  record.insert(fields.after_callchain(), {3, ip, ip + 1, 1 | outcomes, ip, ip + 2,
                                           2 | 2 * outcomes, ip, ip + 3, 2 | 3 * outcomes});
}

}  // namespace

// In frequency mode a thread starts at the shortest period. After each sample the kernel goes an
// eighth of the way to the period that the latest gap calls for, and a gap includes the interrupt.
std::vector<uint64_t> periods_within(const perf_event_attr& attr, int cpu, Record& record) {
  constexpr uint64_t kCyclesPerSecond = 2'400'000'000, kInterruptCycles = 5000;
  if (!attr.freq) return {attr.sample_period & ~uint64_t{15}};
  const uint64_t settled = kCyclesPerSecond / attr.sample_freq;
  if (attr.type != kIbsType || !has_real_ops()) return {settled};
  struct Counter {
    uint64_t period = 16, cycles = 0;
  };
  // Never destroyed, since the pump outlives main.
  static auto& counters = *new std::map<std::pair<uint64_t, int>, Counter>;
  Counter& counter = counters[{Fields(attr, record)[PERF_SAMPLE_TID], cpu}];
  std::vector<uint64_t> periods;
  for (counter.cycles += settled; counter.cycles >= counter.period;) {
    counter.cycles -= counter.period;
    periods.push_back(counter.period);
    const uint64_t wanted = settled * counter.period / (counter.period + kInterruptCycles);
    counter.period = counter.period > settled * 0.95 || wanted <= counter.period
                         ? settled
                         : counter.period + (wanted - counter.period + 7) / 8;
  }
  return periods;
}

bool simulate_sample(const perf_event_attr& attr, int cpu, uint64_t index, uint64_t period,
                     Record& record) {
  Fields(attr, record)[PERF_SAMPLE_PERIOD] = period;
  if (attr.type == kIbsType) {
    const Op op = with_fault(next_op(attr, cpu, index, record));
    const uint64_t stall = number("DOUBLE_STALL");
    if (is_dropped(attr, op) || (stall != 0 && index >= stall) ||
        setting("DOUBLE_FAULT") == "silent")
      return false;
    simulate_op(attr, op, index, record);
  } else if ((attr.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0) {
    simulate_branches(attr, record);
  }
  auto header = std::bit_cast<perf_event_header>(record[0]);
  header.size = record.size() * 8;
  record[0] = std::bit_cast<uint64_t>(header);
  return true;
}

// As before Linux 6.9, the generic stall events open on any Zen, and count nonsense.
void simulate_count(const perf_event_attr& attr, uint64_t* values) {
  // Events per microsecond, by generic event.
  constexpr std::array<uint64_t, 10> kRates{3000, 6000, 40, 10, 1000, 20, 100, 7, 7, 2500};
  constexpr uint64_t kOpQueueEmpty = 0xa9, kOpQueueEmptyRate = 300;
  const bool is_raw = attr.type == PERF_TYPE_RAW;
  const uint64_t rate = is_raw ? (attr.config == kOpQueueEmpty ? kOpQueueEmptyRate : 1)
                               : kRates[attr.config % kRates.size()];
  // Every counter but the first gets the hardware half the time.
  const uint64_t sharers = !is_raw && attr.config == PERF_COUNT_HW_CPU_CYCLES ? 1 : 2;
  values[0] = values[0] * rate / 1000 / sharers;
  values[2] /= sharers;
}

}  // namespace kernel_double
