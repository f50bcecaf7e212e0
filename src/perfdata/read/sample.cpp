#include "amdmem/perfdata/sample.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "amdmem/perfdata/format.h"
#include "counter_layout.h"

namespace amdmem::perfdata {
namespace {

constexpr uint64_t kVariableFields = PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
                                     PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
                                     PERF_SAMPLE_STACK_USER;
constexpr uint64_t kRareLateFields =
    PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
    PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX;
constexpr uint64_t kTrailerFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                    PERF_SAMPLE_IDENTIFIER;

// Far more than any window stands for. It keeps sums of ticks from overflowing.
constexpr uint64_t kMostTicks = 1 << 20;

Registers read_registers(ByteCursor& in, uint64_t mask) {
  const uint64_t abi = in.u64();
  const Words values = in.words(abi == 0 ? 0 : std::popcount(mask));
  if ((abi & kRegistersHaveSimd) != 0) {
    const Words counts = in.words(4);  // of vectors and of predicates, each with its width
    in.words(counts[0] * counts[1] + counts[2] * counts[3]);
  }
  return {abi & ~kRegistersHaveSimd, values};
}

void read_variable_fields(const perf_event_attr& attr, ByteCursor& in, Sample& sample) {
  const uint64_t fields = attr.sample_type;
  if (fields & PERF_SAMPLE_READ) {
    const uint64_t first_word = ByteCursor(in).u64();
    sample.read_values = in.words(CounterLayout(attr.read_format).word_count(first_word));
  }
  if (fields & PERF_SAMPLE_CALLCHAIN) sample.callchain = in.words(in.u64());
  if (fields & PERF_SAMPLE_RAW) sample.raw = in.take(in.u32());
  if (fields & PERF_SAMPLE_BRANCH_STACK) {
    const uint64_t count = in.u64();
    sample.branch_hw_index = attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX ? in.u64() : 0;
    sample.branches = Words(in.take_array(count, sizeof(perf_branch_entry)));
    sample.branch_counters = in.words(attr.branch_sample_type & kBranchCounters ? count : 0);
  }
  if (fields & PERF_SAMPLE_REGS_USER) {
    sample.user_registers = read_registers(in, attr.sample_regs_user);
  }
  if (fields & PERF_SAMPLE_STACK_USER) {
    const Bytes stack = in.take(in.u64());
    sample.user_stack =
        stack.empty() ? stack : stack.first(std::min<uint64_t>(in.u64(), stack.size()));
  }
}

void read_late_fields(const perf_event_attr& attr, ByteCursor& in, Sample& sample) {
  const uint64_t fields = attr.sample_type;
  if (fields & PERF_SAMPLE_TRANSACTION) sample.transaction = in.u64();
  if (fields & PERF_SAMPLE_REGS_INTR) {
    sample.interrupt_registers = read_registers(in, attr.sample_regs_intr);
  }
  if (fields & PERF_SAMPLE_PHYS_ADDR) sample.phys_addr = in.u64();
  if (fields & PERF_SAMPLE_CGROUP) sample.cgroup = in.u64();
  if (fields & PERF_SAMPLE_DATA_PAGE_SIZE) sample.data_page_size = in.u64();
  if (fields & PERF_SAMPLE_CODE_PAGE_SIZE) sample.code_page_size = in.u64();
  if (fields & PERF_SAMPLE_AUX) sample.aux = in.take(in.u64());
}

}  // namespace

// Flattened so that the cursor stays in registers: this runs for every sample of every pass.
[[gnu::flatten]] void decode_sample(const perf_event_attr& attr, Record record, Sample& sample) {
  const uint64_t fields = attr.sample_type;
  ByteCursor in(record.body(), "a sample");
  sample.misc = record.misc();
  if (fields & PERF_SAMPLE_IDENTIFIER) sample.id = in.u64();
  if (fields & PERF_SAMPLE_IP) sample.ip = in.u64();
  if (fields & PERF_SAMPLE_TID) {
    sample.pid = in.u32();
    sample.tid = in.u32();
  }
  if (fields & PERF_SAMPLE_TIME) sample.time = in.u64();
  if (fields & PERF_SAMPLE_ADDR) sample.addr = in.u64();
  if (fields & PERF_SAMPLE_ID) sample.id = in.u64();
  if (fields & PERF_SAMPLE_STREAM_ID) sample.stream_id = in.u64();
  if (fields & PERF_SAMPLE_CPU) {
    sample.cpu = in.u32();
    sample.cpu_reserved = in.u32();
  }
  sample.period = fields & PERF_SAMPLE_PERIOD ? in.u64() : attr.sample_period;
  if (fields & kVariableFields) read_variable_fields(attr, in, sample);
  if (fields & PERF_SAMPLE_WEIGHT_STRUCT) {
    const uint64_t weights = in.u64();
    sample.weight = bit_field(weights, 0, 32);
    sample.instruction_latency = bit_field(weights, 32, 16);
    sample.retire_latency = bit_field(weights, 48, 16);
  } else if (fields & PERF_SAMPLE_WEIGHT) {
    sample.weight = in.u64();
    if (is_of_timer(attr))
      sample.ticks = std::clamp<uint64_t>(std::exchange(sample.weight, 0), 1, kMostTicks);
  }
  if (fields & PERF_SAMPLE_DATA_SRC) sample.data_src.word = in.u64();
  if (fields & kRareLateFields) read_late_fields(attr, in, sample);
}

size_t sample_id_size(const perf_event_attr& attr) {
  return attr.sample_id_all ? 8 * std::popcount(attr.sample_type & kTrailerFields) : 0;
}

SampleId decode_sample_id(const perf_event_attr& attr, Record record) {
  SampleId id;
  const size_t size = sample_id_size(attr);
  if (size == 0 || record.type() >= kFirstUserRecord || record.body().size() < size) return id;
  const uint64_t fields = attr.sample_type;
  ByteCursor in(record.body().last(size), "a record's id");
  if (fields & PERF_SAMPLE_TID) {
    id.pid = in.u32();
    id.tid = in.u32();
  }
  if (fields & PERF_SAMPLE_TIME) id.time = in.u64();
  if (fields & PERF_SAMPLE_ID) id.id = in.u64();
  if (fields & PERF_SAMPLE_STREAM_ID) in.skip(8);
  if (fields & PERF_SAMPLE_CPU) {
    id.cpu = in.u32();
    in.skip(4);
  }
  if (fields & PERF_SAMPLE_IDENTIFIER) id.id = in.u64();
  return id;
}

HeapEntry read_heap_entry(ByteCursor& log) {
  const uint64_t head = log.u64();
  const uint64_t value = bit_field(head, 0, 56);
  HeapEntry entry{.kind = static_cast<HeapEntryKind>(head >> 56)};
  switch (entry.kind) {
    case HeapEntryKind::kStack:
      entry.stack_id = log.u64();
      entry.frames = log.words(value);
      return entry;
    case HeapEntryKind::kAllocate:
    case HeapEntryKind::kFree:
      entry.size = value;
      entry.time = log.u64();
      entry.address = log.u64();
      if (entry.kind == HeapEntryKind::kAllocate) entry.stack_id = log.u64();
      return entry;
  }
  throw FormatError("the heap log has an entry of no known kind");
}

const char* record_type_name(uint32_t type) {
  static constexpr const char* kKernel[] = {nullptr,
                                            "MMAP",
                                            "LOST",
                                            "COMM",
                                            "EXIT",
                                            "THROTTLE",
                                            "UNTHROTTLE",
                                            "FORK",
                                            "READ",
                                            "SAMPLE",
                                            "MMAP2",
                                            "AUX",
                                            "ITRACE_START",
                                            "LOST_SAMPLES",
                                            "SWITCH",
                                            "SWITCH_CPU_WIDE",
                                            "NAMESPACES",
                                            "KSYMBOL",
                                            "BPF_EVENT",
                                            "CGROUP",
                                            "TEXT_POKE",
                                            "AUX_OUTPUT_HW_ID",
                                            "CALLCHAIN_DEFERRED"};
  static constexpr const char* kUser[] = {
      "ATTR",           "EVENT_TYPE",    "TRACING_DATA",    "BUILD_ID",
      "FINISHED_ROUND", "ID_INDEX",      "AUXTRACE_INFO",   "AUXTRACE",
      "AUXTRACE_ERROR", "THREAD_MAP",    "CPU_MAP",         "STAT_CONFIG",
      "STAT",           "STAT_ROUND",    "EVENT_UPDATE",    "TIME_CONV",
      "FEATURE",        "COMPRESSED",    "FINISHED_INIT",   "COMPRESSED2",
      "BPF_METADATA",   "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN"};
  static_assert(std::size(kUser) == kLastKnownRecord - kFirstUserRecord + 1);
  if (type < std::size(kKernel)) return kKernel[type];
  if (type >= kFirstUserRecord && type <= kLastKnownRecord) return kUser[type - kFirstUserRecord];
  return nullptr;
}

}  // namespace amdmem::perfdata
