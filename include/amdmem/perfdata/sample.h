#pragma once

#include <cstdint>

#include "amdmem/base/bytes.h"
#include "amdmem/perfdata/data_source.h"
#include "amdmem/perfdata/event.h"

namespace amdmem::perfdata {

inline constexpr uint32_t kNone = UINT32_MAX;

// One record, header included, in the host's byte order.
struct Record {
  Bytes bytes;

  [[nodiscard]] uint32_t type() const { return load<uint32_t>(bytes.data()); }
  [[nodiscard]] uint16_t misc() const { return load<uint16_t>(bytes.data() + 4); }
  [[nodiscard]] Bytes body() const { return bytes.subspan(sizeof(perf_event_header)); }
};

struct Registers {
  uint64_t abi = 0;  // 0: none were saved
  Words values;      // one per set bit of the attr's mask
};

// A decoded sample. The views point into the record's bytes.
struct Sample {
  uint32_t event = 0;  // index into Recording::events()
  uint16_t misc = 0;
  uint32_t pid = kNone, tid = kNone, cpu = kNone;
  uint32_t cpu_reserved = 0;  // see pack_access()
  uint64_t ip = 0, time = 0, addr = 0, id = 0, stream_id = 0, period = 0;
  uint64_t weight = 0;
  uint32_t ticks = 1;  // that it stands for; more where the timer ran only part of the time
  uint16_t instruction_latency = 0, retire_latency = 0;
  DataSource data_src;
  uint64_t transaction = 0, phys_addr = 0, cgroup = 0, data_page_size = 0, code_page_size = 0;
  Words read_values;  // laid out as attr.read_format says
  Words callchain;
  Bytes raw;
  uint64_t branch_hw_index = 0;
  Words branches;  // from, to and flags for each entry
  Words branch_counters;
  Registers user_registers, interrupt_registers;
  Bytes user_stack;  // the valid part only
  Bytes aux;

  [[nodiscard]] uint16_t cpumode() const { return misc & PERF_RECORD_MISC_CPUMODE_MASK; }
  // A guest's addresses mean nothing in the host process that runs it.
  [[nodiscard]] bool is_of_guest() const {
    return cpumode() == PERF_RECORD_MISC_GUEST_KERNEL || cpumode() == PERF_RECORD_MISC_GUEST_USER;
  }
};

// Sets the fields that the attr selects, and `period`; the rest keep their values.
// Throws FormatError.
void decode_sample(const perf_event_attr& attr, Record record, Sample& sample);

// The id trailer of a kernel record that is not a sample.
struct SampleId {
  uint32_t pid = kNone, tid = kNone, cpu = kNone;
  uint64_t time = 0, id = 0;
};
size_t sample_id_size(const perf_event_attr& attr);
SampleId decode_sample_id(const perf_event_attr& attr, Record record);

// perf's name for a record type ("MMAP2"), or null if unknown.
const char* record_type_name(uint32_t type);

}  // namespace amdmem::perfdata
