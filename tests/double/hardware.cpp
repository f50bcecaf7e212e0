#include <array>
#include <bit>
#include <cstddef>

#include "double.h"

namespace kernel_double {
namespace {

// activity.cpp maps this.
constexpr uint64_t kData = 0x10000000;
constexpr uint64_t kKernelCode = 0xffffffff81000100, kKernelData = 0xffff888000001000;
constexpr uint64_t kNotMemory = 0x1e05080021, kOldNotMemory = 0x5080021;
constexpr uint64_t kTagToRetire = 400, kPeriod = 600000, kZen4Caps = 0xbff;

struct Op {
  unsigned share;  // in 50
  uint64_t data2, data3;
  uint64_t data_src;  // what Linux 6.12 makes of those on Zen 4
  uint64_t address;
  bool in_kernel = false, by_thread = false;  // by_thread: each has 8 bytes of the line
};

constexpr Op kOps[] = {
    {27, 0, 0, kNotMemory, 0x5a5a5a5a},  // an address register holds stale bits unless valid
    {3, 0, 0, kNotMemory, 0x5a5a5a5a, true},
    {4, 0, 0x1060001, 0x229080142, kData + 0x1000},              // L1 hit
    {3, 0x2, 0x12c01168081, 0x8362a808042, kData, false, true},  // locked, HITM, other complex
    {1, 0x1, 0x5001160081, 0x629800842, kData + 0x80},           // HITM, own complex
    {1, 0x13, 0x15e0116008d, 0x103a51082042, kData + 0x2000},    // remote DRAM, TLB miss
    {1, 0x50, 0x25801160081, 0x103229080002, kData + 0x3000},    // remote CXL
    {1, 0, 0x1000001, 0x205080142, 0x5a5a5a5a},                  // address not valid
    {1, 0, 0x1060003, 0x229080142, kData + 0x80},                // load and store in one
    {3, 0, 0x1060002, 0x229080144, kData, false, true},          // store, L1 hit
    {1, 0x13, 0x31960092, 0x1e29080024, kData + 0x4000},         // store, L2 miss
    {1, 0, 0x1060001, 0x229080142, kKernelData},                 // user op on kernel data
    {2, 0, 0x1060001, 0x229080142, kKernelData, true},
    {1, 0, 0x1060002, 0x229080144, kKernelData, true},
};

const Op& op_at(uint64_t index) {
  uint64_t place = index * 17 % 50;
  const Op* op = kOps;
  for (; place >= op->share; ++op) place -= op->share;
  return *op;
}

bool bit(uint64_t word, unsigned number) { return (word >> number & 1) != 0; }
bool is_missing_load(const Op& op) { return bit(op.data3, 0) && bit(op.data3, 7); }
uint64_t latency_of(const Op& op) { return is_missing_load(op) ? op.data3 >> 32 & 0xffff : 0; }

bool is_dropped(const perf_event_attr& attr, const Op& op) {
  const int kernel = number("DOUBLE_KERNEL");
  const bool missed_l3 = bit(op.data3, 20) && op.data2 != 1;
  if ((attr.config & kL3MissOnly) != 0 && !missed_l3) return true;
  const uint64_t threshold = kernel >= 615 ? attr.config1 & kLatencyMask : 0;
  if (threshold != 0 && latency_of(op) <= threshold) return true;
  if (op.in_kernel ? attr.exclude_kernel : attr.exclude_user) return true;
  if (attr.exclude_kernel && op.address == kKernelData) return true;
  if (kernel != 700 || (attr.config1 & (kLdop | kStop)) == 0) return false;
  return !((attr.config1 & kLdop) != 0 && bit(op.data3, 0)) &&
         !((attr.config1 & kStop) != 0 && bit(op.data3, 1));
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

  // Where RAW, and then the branch stack, belong.
  [[nodiscard]] Record::iterator after_callchain() const {
    size_t at = 1;
    for (const uint64_t one : kLeading) at += (type_ & one) != 0;
    if ((type_ & PERF_SAMPLE_CALLCHAIN) != 0) at += 1 + record_[at];
    return record_.begin() + static_cast<ptrdiff_t>(at);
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

void simulate_op(const perf_event_attr& attr, const Op& op, Record& record) {
  Fields fields(attr, record);
  auto header = std::bit_cast<perf_event_header>(record[0]);
  header.misc =
      PERF_RECORD_MISC_EXACT_IP | (op.in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
  record[0] = std::bit_cast<uint64_t>(header);
  if (op.in_kernel) fields[PERF_SAMPLE_IP] = kKernelCode;
  const uint64_t address =
      op.address + (op.by_thread ? (fields[PERF_SAMPLE_TID] >> 32) % 8 * 8 : 0);
  const uint64_t physical = address & 0xffffff;

  fields[PERF_SAMPLE_DATA_SRC] = kOldNotMemory;
  if (number("DOUBLE_KERNEL") > 601) {
    fields[PERF_SAMPLE_DATA_SRC] = op.data_src;
    fields[PERF_SAMPLE_ADDR] = bit(op.data3, 17) ? address : 0;
    fields[PERF_SAMPLE_PHYS_ADDR] = bit(op.data3, 18) ? physical : 0;
    fields[PERF_SAMPLE_DATA_PAGE_SIZE] = bit(op.data3, 17) ? 4096 : 0;
    fields[PERF_SAMPLE_WEIGHT] = latency_of(op);
    fields[PERF_SAMPLE_WEIGHT_STRUCT] =
        is_missing_load(op) ? latency_of(op) | kTagToRetire << 32 : 0;
  }
  if ((attr.sample_type & PERF_SAMPLE_RAW) == 0) return;
  constexpr uint64_t kRawSize = 68, kEnabledAndValid = 3 << 17;
  const uint64_t control = attr.config | kEnabledAndValid | (kPeriod >> 4);
  record.insert(fields.after_callchain(),
                {kZen4Caps << 32 | kRawSize, control, fields[PERF_SAMPLE_IP],
                 kTagToRetire << 16 | 5, op.data2, op.data3, address, physical, 0});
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

bool simulate_sample(const perf_event_attr& attr, uint64_t index, Record& record) {
  Fields(attr, record)[PERF_SAMPLE_PERIOD] =
      attr.freq ? kPeriod : attr.sample_period & ~uint64_t{15};
  if (attr.type == kIbsType) {
    if (is_dropped(attr, op_at(index))) return false;
    simulate_op(attr, op_at(index), record);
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
