#include "amdmem/render/record_dump.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "amdmem/analysis/recording_facts.h"
#include "amdmem/base/text.h"
#include "amdmem/perfdata/format.h"
#include "render/dump/sample_dump.h"

namespace amdmem::render {
namespace {

using perfdata::Record;

// perf's own records that only a dump looks into.
constexpr uint32_t kRecordThreadMap = 73, kRecordCpuMap = 74, kRecordTimeConv = 79;

int32_t as_id(uint32_t id) { return static_cast<int32_t>(id); }

// As C's "%#x", which gives zero no prefix.
std::string prefixed_hex(uint64_t value) { return value == 0 ? "0" : fmt::format("{:#x}", value); }

struct SideBandText {
  Record record;

  std::string operator()(const perfdata::MmapRecord& map) const {
    const std::string range =
        fmt::format(" {}/{}: [{}({}) @ {}", as_id(map.pid), as_id(map.tid), prefixed_hex(map.start),
                    prefixed_hex(map.length), prefixed_hex(map.page_offset));
    if (record.type() == PERF_RECORD_MMAP) {
      const bool is_data = (record.misc() & PERF_RECORD_MISC_MMAP_DATA) != 0;
      return fmt::format("{}]: {} {}", range, is_data ? 'r' : 'x', map.path);
    }
    const std::string file = map.build_id.empty()
                                 ? fmt::format("{:02x}:{:02x} {} {}", map.major, map.minor,
                                               map.inode, map.inode_generation)
                                 : fmt::format("<{}>", to_hex(map.build_id));
    return fmt::format("{} {}]: {}{}{}{} {}", range, file, (map.prot & PROT_READ) != 0 ? 'r' : '-',
                       (map.prot & PROT_WRITE) != 0 ? 'w' : '-',
                       (map.prot & PROT_EXEC) != 0 ? 'x' : '-',
                       (map.flags & MAP_SHARED) != 0 ? 's' : 'p', map.path);
  }
  std::string operator()(const perfdata::CommRecord& comm) const {
    return fmt::format("{}: {}:{}/{}", comm.exec ? " exec" : "", comm.comm, as_id(comm.pid),
                       as_id(comm.tid));
  }
  std::string operator()(const perfdata::TaskRecord& task) const {
    return fmt::format("({}:{}):({}:{})", as_id(task.pid), as_id(task.tid), as_id(task.parent_pid),
                       as_id(task.parent_tid));
  }
  std::string operator()(const perfdata::KsymbolRecord& symbol) const {
    return fmt::format(" addr {:x} len {}{} name {}", symbol.address, symbol.length,
                       symbol.unregistered ? " unregistered" : "", symbol.name);
  }
  std::string operator()(const perfdata::CgroupRecord& cgroup) const {
    return fmt::format(" cgroup: {} {}", cgroup.id, cgroup.path);
  }
};

// Records that begin with plain numbers, as NAME:BYTES, with x for one shown in hexadecimal.
std::string_view number_layout(uint32_t type) {
  switch (type) {
    case PERF_RECORD_LOST:
      return "id:8 lost:8";
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
      return "time:8 id:8 stream_id:8";
    case PERF_RECORD_READ:
      return "pid:4 tid:4 value:8";
    case PERF_RECORD_AUX:
      return "offset:8x size:8x flags:8x";
    case PERF_RECORD_ITRACE_START:
      return "pid:4 tid:4";
    case PERF_RECORD_LOST_SAMPLES:
      return "lost:8";
    case PERF_RECORD_SWITCH_CPU_WIDE:
      return "other_pid:4 other_tid:4";
    case PERF_RECORD_NAMESPACES:
      return "pid:4 tid:4 nr_namespaces:8";
    case PERF_RECORD_BPF_EVENT:
      return "type:2 flags:2 id:4";
    case PERF_RECORD_TEXT_POKE:
      return "addr:8x old_len:2 new_len:2";
    case perfdata::kRecordAuxOutputHwId:
      return "hw_id:8x";
    case perfdata::kRecordCallchainDeferred:
      return "cookie:8x nr:8";
    case perfdata::kRecordEventType:
      return "id:8";
    case perfdata::kRecordTracingData:
      return "size:4";
    case perfdata::kRecordIdIndex:
      return "nr:8";
    case perfdata::kRecordAuxtraceInfo:
      return "type:4";
    case perfdata::kRecordAuxtrace:
      return "size:8x offset:8x ref:8x idx:4 tid:4 cpu:4";
    case kRecordThreadMap:
      return "nr:8";
    case kRecordCpuMap:
      return "type:2";
    case perfdata::kRecordEventUpdate:
      return "type:8 id:8";
    case kRecordTimeConv:
      return "time_shift:8 time_mult:8 time_zero:8";
    case perfdata::kRecordFeature:
      return "feature:8";
    default:
      return "";
  }
}

std::string numbers_text(std::string_view layout, ByteCursor& body) {
  std::string text;
  for (const std::string_view field : split(layout, ' ')) {
    const size_t colon = field.find(':');
    const char size = field[colon + 1];
    const int64_t value = size == '8'   ? body.read<int64_t>()
                          : size == '4' ? body.read<int32_t>()
                                        : body.u16();
    text += fmt::format(" {}: {}", field.substr(0, colon),
                        field.ends_with('x') ? prefixed_hex(value) : std::to_string(value));
  }
  return text;
}

std::string attr_record_text(Bytes body) {
  ByteCursor header(body, "an attr record");
  header.skip(sizeof(uint32_t));
  perf_event_attr attr{};
  std::memcpy(&attr, body.data(), std::min({size_t{header.u32()}, body.size(), sizeof attr}));
  return ": " + analysis::attr_text(attr);
}

std::string build_id_text(ByteCursor& body) {
  const int32_t pid = body.read<int32_t>();
  const std::string id = to_hex(as_text(body.take(24).first(20)));
  return fmt::format(" pid: {} build id: {} {}", pid, id, body.text(body.remaining()));
}

// `trailer` bytes at the end are the id fields, which the stamp shows.
void describe_other(Record record, size_t trailer, DumpedRecord& dumped) {
  const uint32_t type = record.type();
  ByteCursor body(record.body(), "a record");
  if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) {
    const bool preempted = (record.misc() & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    const bool out = (record.misc() & PERF_RECORD_MISC_SWITCH_OUT) != 0;
    dumped.summary += !out ? " IN" : preempted ? " OUT preempt" : " OUT";
  }
  if (type == perfdata::kRecordAttr) {
    dumped.summary += attr_record_text(record.body());
    return;
  }
  dumped.summary += type == perfdata::kRecordBuildId ? build_id_text(body)
                                                     : numbers_text(number_layout(type), body);
  dumped.decoded = body.remaining() <= trailer;
}

void describe(const perfdata::Recording& recording, Record record, DumpedRecord& dumped) {
  const uint32_t index =
      record.type() < perfdata::kFirstUserRecord ? recording.event_of(record) : perfdata::kNone;
  if (index == perfdata::kNone) return describe_other(record, 0, dumped);
  const perfdata::Event& event = recording.events()[index];
  if (record.type() == PERF_RECORD_SAMPLE) return describe_sample(recording, event, record, dumped);
  if (event.attr.sample_id_all) {
    const perfdata::SampleId id = perfdata::decode_sample_id(event.attr, record);
    dumped.stamp = stamp_text(event, id.cpu, id.time);
  }
  if (const auto side_band = perfdata::decode_side_band(event.attr, record)) {
    dumped.summary += std::visit(SideBandText{record}, side_band->record);
  } else {
    describe_other(record, perfdata::sample_id_size(event.attr), dumped);
  }
}

void print_record(const DumpedRecord& record, bool with_bytes, Output& out) {
  out.print("\n{}{:#x} [{:#x}]: {}\n", record.stamp, record.offset, record.bytes.size(),
            printable(record.summary));
  for (const std::string& line : record.details) out.write(printable(line) + "\n");
  if (record.decoded && !with_bytes) return;
  constexpr size_t kBytesPerLine = 16;
  out.print(". ... raw event: type {}, size {} bytes\n", record.type, record.bytes.size());
  for (size_t at = 0; at < record.bytes.size(); at += kBytesPerLine) {
    std::string digits, letters;
    for (const unsigned char byte : as_text(record.bytes).substr(at, kBytesPerLine)) {
      digits += fmt::format(" {:02x}", byte);
      letters += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
    }
    out.print(".  {:04x}: {:<48}  {}\n", at, digits, letters);
  }
}

}  // namespace

void print_records(const perfdata::Recording& recording, bool with_bytes, Output& out) {
  recording.for_each_record([&](Record record, uint64_t offset) {
    const char* name = perfdata::record_type_name(record.type());
    DumpedRecord dumped{
        .offset = offset,
        .type = record.type(),
        .bytes = record.bytes,
        .summary = fmt::format("PERF_RECORD_{}", name != nullptr ? name : "UNKNOWN"),
        .decoded = name != nullptr};
    try {
      if (name != nullptr) describe(recording, record, dumped);
    } catch (const FormatError& error) {
      // A dump is how people look into a damaged file, so it shows the bytes and goes on.
      dumped.details.push_back(fmt::format("... damaged: {}", error.what()));
      dumped.decoded = false;
    }
    print_record(dumped, with_bytes, out);
  });
}

}  // namespace amdmem::render
