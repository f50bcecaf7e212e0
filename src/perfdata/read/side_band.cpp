#include "amdmem/perfdata/side_band.h"

#include <sys/mman.h>

namespace amdmem::perfdata {
namespace {

// A name may be printed with every sample, so a forged one must not be much longer than a real one.
constexpr size_t kMaxPathSize = 4096, kMaxCommSize = 256;

std::string rest_as_text(ByteCursor& in, size_t max_size = kMaxPathSize) {
  return std::string(in.text(in.remaining()).substr(0, max_size));
}

MmapRecord read_mmap(Record record, ByteCursor& in) {
  constexpr size_t kMaxBuildIdSize = 20;
  MmapRecord map;
  map.cpumode = record.misc() & PERF_RECORD_MISC_CPUMODE_MASK;
  map.pid = in.u32();
  map.tid = in.u32();
  map.start = in.u64();
  map.length = in.u64();
  map.page_offset = in.u64();
  if (record.type() == PERF_RECORD_MMAP) {
    map.prot = record.misc() & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
  } else {
    if (record.misc() & PERF_RECORD_MISC_MMAP_BUILD_ID) {
      const size_t size = in.u8();
      in.skip(3);
      map.build_id = as_text(in.take(kMaxBuildIdSize)).substr(0, size);
    } else {
      map.major = in.u32();
      map.minor = in.u32();
      map.inode = in.u64();
      map.inode_generation = in.u64();
    }
    map.prot = in.u32();
    map.flags = in.u32();
  }
  map.path = rest_as_text(in);
  return map;
}

}  // namespace

std::optional<SideBand> decode_side_band(const perf_event_attr& attr, Record record) {
  SideBand decoded{.time = decode_sample_id(attr, record).time};
  if (decoded.time == UINT64_MAX) decoded.time = 0;
  ByteCursor in(record.body(), "a task or mapping record");
  switch (record.type()) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      decoded.record = read_mmap(record, in);
      return decoded;
    case PERF_RECORD_COMM:
      decoded.record =
          CommRecord{in.u32(), in.u32(), (record.misc() & PERF_RECORD_MISC_COMM_EXEC) != 0,
                     rest_as_text(in, kMaxCommSize)};
      return decoded;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      decoded.record = TaskRecord{in.u32(),
                                  in.u32(),
                                  in.u32(),
                                  in.u32(),
                                  record.type() == PERF_RECORD_EXIT,
                                  (record.misc() & PERF_RECORD_MISC_FORK_EXEC) != 0};
      return decoded;
    case PERF_RECORD_KSYMBOL: {
      KsymbolRecord symbol{in.u64(), in.u32()};
      in.skip(2);
      symbol.unregistered = (in.u16() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0;
      symbol.name = rest_as_text(in);
      decoded.record = std::move(symbol);
      return decoded;
    }
    case PERF_RECORD_CGROUP:
      decoded.record = CgroupRecord{in.u64(), rest_as_text(in)};
      return decoded;
    default:
      return std::nullopt;
  }
}

}  // namespace amdmem::perfdata
