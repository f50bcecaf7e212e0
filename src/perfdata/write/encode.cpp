#include "amdmem/perfdata/encode.h"

#include <sys/mman.h>

#include "amdmem/perfdata/format.h"

namespace amdmem::perfdata {
namespace {

constexpr size_t kBuildIdBytes = 20;

// Builds one record. Words are staged, since most samples are nothing else.
class RecordBuilder {
 public:
  RecordBuilder(ByteBuffer& out, uint32_t type, uint16_t misc) : out_(out), start_(out.size()) {
    staged_[count_++] = std::bit_cast<uint64_t>(perf_event_header{type, misc, 0});
  }

  void word(uint64_t value) { staged_[count_++] = value; }
  void pair(uint32_t first, uint32_t second) {
    word(std::bit_cast<uint64_t>(std::array{first, second}));
  }
  ByteBuffer& bytes() {
    out_.put_bytes(std::as_bytes(std::span(staged_).first(count_)));
    count_ = 0;
    return out_;
  }
  void align() {
    constexpr std::array<std::byte, 8> kZeros{};
    const size_t size = bytes().size() - start_;
    out_.put_bytes(std::span(kZeros).first(round_up(size, 8) - size));
  }
  void text(std::string_view value) {
    bytes().put_bytes(bytes_of(value)).put('\0');
    align();
  }
  // A size, then that many bytes, padded.
  void block(Bytes content) {
    word(round_up(content.size(), 8));
    bytes().put_bytes(content);
    align();
  }

  void trailer(const perf_event_attr& attr, const SampleId& id) {
    const uint64_t fields = attr.sample_id_all != 0 ? attr.sample_type : 0;
    if (fields & PERF_SAMPLE_TID) pair(id.pid, id.tid);
    if (fields & PERF_SAMPLE_TIME) word(id.time);
    if (fields & PERF_SAMPLE_ID) word(id.id);
    if (fields & PERF_SAMPLE_STREAM_ID) word(id.id);
    if (fields & PERF_SAMPLE_CPU) pair(id.cpu, 0);
    if (fields & PERF_SAMPLE_IDENTIFIER) word(id.id);
  }

  void finish() {
    const size_t size = bytes().size() - start_;
    if (size > UINT16_MAX) [[unlikely]] {
      throw Error("a record is too long for perf.data", "record smaller stacks (--call-graph)");
    }
    out_.patch(start_ + offsetof(perf_event_header, size), static_cast<uint16_t>(size));
  }

 private:
  ByteBuffer& out_;
  size_t start_, count_ = 0;
  std::array<uint64_t, 32> staged_;  // more than any record has in a row
};

void put_registers(RecordBuilder& record, const Registers& registers) {
  record.word(registers.abi);
  if (registers.abi != 0) record.bytes().put_bytes(registers.values.bytes());
}

void put_variable_fields(RecordBuilder& record, const perf_event_attr& attr, const Sample& sample) {
  const uint64_t fields = attr.sample_type;
  if (fields & PERF_SAMPLE_READ) record.bytes().put_bytes(sample.read_values.bytes());
  if (fields & PERF_SAMPLE_CALLCHAIN) {
    record.word(sample.callchain.size());
    record.bytes().put_bytes(sample.callchain.bytes());
  }
  if (fields & PERF_SAMPLE_RAW) {
    const auto padded = static_cast<uint32_t>(round_up(sample.raw.size() + 4, 8) - 4);
    record.bytes().put(padded).put_bytes(sample.raw);
    record.align();
  }
  if (fields & PERF_SAMPLE_BRANCH_STACK) {
    record.word(sample.branches.size() / 3);
    if (attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) record.word(sample.branch_hw_index);
    record.bytes().put_bytes(sample.branches.bytes());
    if (attr.branch_sample_type & kBranchCounters) {
      record.bytes().put_bytes(sample.branch_counters.bytes());
    }
  }
  if (fields & PERF_SAMPLE_REGS_USER) put_registers(record, sample.user_registers);
  if (fields & PERF_SAMPLE_STACK_USER) {
    record.block(sample.user_stack);
    if (!sample.user_stack.empty()) record.word(sample.user_stack.size());
  }
}

std::array<char, kBuildIdBytes> padded_build_id(const std::string& id) {
  std::array<char, kBuildIdBytes> padded{};
  id.copy(padded.data(), padded.size());
  return padded;
}

uint8_t build_id_size(const std::string& id) { return std::min(id.size(), kBuildIdBytes); }

struct SideBandEncoder {
  const perf_event_attr& attr;
  ByteBuffer& out;
  SampleId id;

  void finish(RecordBuilder& record, uint32_t pid, uint32_t tid) {
    id.pid = pid;
    id.tid = tid;
    record.trailer(attr, id);
    record.finish();
  }

  void operator()(const MmapRecord& map) {
    uint16_t misc = map.cpumode;
    if ((map.prot & PROT_EXEC) == 0) misc |= PERF_RECORD_MISC_MMAP_DATA;
    if (!map.build_id.empty()) misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
    RecordBuilder record(out, PERF_RECORD_MMAP2, misc);
    record.pair(map.pid, map.tid);
    record.word(map.start);
    record.word(map.length);
    record.word(map.page_offset);
    if (map.build_id.empty()) {
      record.pair(map.major, map.minor);
      record.word(map.inode);
      record.word(map.inode_generation);
    } else {
      const std::array<uint8_t, 4> size{build_id_size(map.build_id)};
      record.bytes().put(size).put(padded_build_id(map.build_id));
    }
    record.pair(map.prot, map.flags);
    record.text(map.path);
    finish(record, map.pid, map.tid);
  }

  void operator()(const CommRecord& comm) {
    RecordBuilder record(out, PERF_RECORD_COMM, comm.exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    record.pair(comm.pid, comm.tid);
    record.text(comm.comm);
    finish(record, comm.pid, comm.tid);
  }

  void operator()(const TaskRecord& task) {
    RecordBuilder record(out, task.exit ? PERF_RECORD_EXIT : PERF_RECORD_FORK,
                         task.already_running ? PERF_RECORD_MISC_FORK_EXEC : 0);
    record.pair(task.pid, task.parent_pid);
    record.pair(task.tid, task.parent_tid);
    record.word(id.time);
    finish(record, task.pid, task.tid);
  }

  void operator()(const KsymbolRecord& symbol) {
    RecordBuilder record(out, PERF_RECORD_KSYMBOL, 0);
    record.word(symbol.address);
    const uint16_t flags = symbol.unregistered ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0;
    record.bytes().put(symbol.length).put(uint16_t{PERF_RECORD_KSYMBOL_TYPE_BPF}).put(flags);
    record.text(symbol.name);
    finish(record, 0, 0);
  }

  void operator()(const CgroupRecord& cgroup) {
    RecordBuilder record(out, PERF_RECORD_CGROUP, 0);
    record.word(cgroup.id);
    record.text(cgroup.path);
    finish(record, 0, 0);
  }
};

}  // namespace

void encode_sample(const perf_event_attr& attr, const Sample& sample, ByteBuffer& out) {
  const uint64_t fields = attr.sample_type;
  RecordBuilder record(out, PERF_RECORD_SAMPLE, sample.misc);
  if (fields & PERF_SAMPLE_IDENTIFIER) record.word(sample.id);
  if (fields & PERF_SAMPLE_IP) record.word(sample.ip);
  if (fields & PERF_SAMPLE_TID) record.pair(sample.pid, sample.tid);
  if (fields & PERF_SAMPLE_TIME) record.word(sample.time);
  if (fields & PERF_SAMPLE_ADDR) record.word(sample.addr);
  if (fields & PERF_SAMPLE_ID) record.word(sample.id);
  if (fields & PERF_SAMPLE_STREAM_ID) record.word(sample.stream_id);
  if (fields & PERF_SAMPLE_CPU) record.pair(sample.cpu, sample.cpu_reserved);
  if (fields & PERF_SAMPLE_PERIOD) record.word(sample.period);
  put_variable_fields(record, attr, sample);
  if (fields & PERF_SAMPLE_WEIGHT) {
    record.word(sample.ticks > 1 ? sample.ticks : sample.weight);
  } else if (fields & PERF_SAMPLE_WEIGHT_STRUCT) {
    record.word(static_cast<uint32_t>(sample.weight) | uint64_t{sample.instruction_latency} << 32 |
                uint64_t{sample.retire_latency} << 48);
  }
  if (fields & PERF_SAMPLE_DATA_SRC) record.word(sample.data_src.word);
  if (fields & PERF_SAMPLE_TRANSACTION) record.word(sample.transaction);
  if (fields & PERF_SAMPLE_REGS_INTR) put_registers(record, sample.interrupt_registers);
  if (fields & PERF_SAMPLE_PHYS_ADDR) record.word(sample.phys_addr);
  if (fields & PERF_SAMPLE_CGROUP) record.word(sample.cgroup);
  if (fields & PERF_SAMPLE_DATA_PAGE_SIZE) record.word(sample.data_page_size);
  if (fields & PERF_SAMPLE_CODE_PAGE_SIZE) record.word(sample.code_page_size);
  if (fields & PERF_SAMPLE_AUX) record.block(sample.aux);
  record.finish();
}

void encode_side_band(const perf_event_attr& attr, const SideBand& side_band, ByteBuffer& out,
                      uint32_t cpu, uint64_t id) {
  std::visit(SideBandEncoder{attr, out, {.cpu = cpu, .time = side_band.time, .id = id}},
             side_band.record);
}

void encode_record(const perf_event_attr& attr, uint32_t type, uint16_t misc, Bytes body,
                   const SampleId& id, ByteBuffer& out) {
  RecordBuilder record(out, type, misc);
  record.bytes().put_bytes(body);
  record.trailer(attr, id);
  record.finish();
}

void encode_lost(const perf_event_attr& attr, uint64_t count, const SampleId& id, ByteBuffer& out) {
  const std::array body{id.id, count};
  encode_record(attr, PERF_RECORD_LOST, 0, std::as_bytes(std::span(body)), id, out);
}

void encode_build_id(const BuildIdEntry& entry, ByteBuffer& out) {
  RecordBuilder record(out, kRecordBuildId, entry.cpumode | kMiscBuildIdSize);
  const std::array<uint8_t, 4> size{build_id_size(entry.id)};
  record.bytes().put(entry.pid).put(padded_build_id(entry.id)).put(size);
  record.text(entry.path);
  record.finish();
}

}  // namespace amdmem::perfdata
