#include "feature_sections.h"

#include <fmt/format.h>

#include "amdmem/base/text.h"
#include "amdmem/perfdata/format.h"

namespace amdmem::perfdata {
namespace {

using Contents = Recording::Contents;

constexpr uint64_t kMaxListItems = 1 << 20;
// A range such as "0-16383" is short in the file and long in memory.
constexpr uint64_t kMaxListedCpus = 16 * uint64_t{kMaxCpus};

std::string read_string(ByteCursor& in) { return std::string(in.text(in.u32())); }

template <class ReadItem>
auto read_list(uint64_t count, ReadItem read_item) {
  if (count > kMaxListItems) throw FormatError("a list is too long");
  std::vector<decltype(read_item())> items;
  while (items.size() < count) items.push_back(read_item());
  return items;
}

class CpuListReader {
 public:
  explicit CpuListReader(ByteCursor& in) : in_(in) {}
  std::vector<uint32_t> operator()() {
    auto cpus = parse_cpu_list(read_string(in_));
    if (!cpus || (listed_ += cpus->size()) > kMaxListedCpus) throw FormatError("a bad CPU list");
    return std::move(*cpus);
  }

 private:
  ByteCursor& in_;
  uint64_t listed_ = 0;
};

template <std::string Features::*member>
void read_text(ByteCursor& in, Contents& contents) {
  contents.features.*member = read_string(in);
}

void read_build_ids(ByteCursor& in, Contents& contents) {
  while (!in.empty()) {
    in.skip(4);
    const uint16_t misc = in.u16();
    const uint64_t size = in.u16();
    const auto pid = in.read<int32_t>();
    contents.features.build_ids.push_back(
        read_build_id(misc, pid, ByteCursor(in.take(size - 12), "a build id")));
  }
}

void read_cpu_counts(ByteCursor& in, Contents& contents) {
  contents.features.cpus_available = std::min(in.u32(), kMaxCpus);
  contents.features.cpus_online = std::min(in.u32(), kMaxCpus);
}

void read_total_memory(ByteCursor& in, Contents& contents) {
  contents.features.total_memory_kb = in.u64();
}

void read_command_line(ByteCursor& in, Contents& contents) {
  contents.features.command_line = read_list(in.u32(), [&] { return read_string(in); });
}

void read_event_names(ByteCursor& in, Contents& contents) {
  const uint32_t count = in.u32();
  const uint32_t attr_size = in.u32();
  for (uint32_t index = 0; index < count; ++index) {
    in.skip(attr_size);
    const uint32_t id_count = in.u32();
    std::string name = read_string(in);
    ByteCursor ids(in.take_array(id_count, 8), "an event's ids", in.swapped());
    const uint32_t event = id_count > 0 ? contents.table.with_id(ids.u64()) : index;
    if (event < contents.table.events.size()) contents.table.events[event].name = std::move(name);
  }
}

void read_cpu_topology(ByteCursor& in, Contents& contents) {
  Features& features = contents.features;
  features.socket_siblings = read_list(in.u32(), CpuListReader(in));
  features.core_siblings = read_list(in.u32(), CpuListReader(in));
  // Old versions end here, in a pipe perhaps with padding.
  if (in.remaining() < uint64_t{8} * features.cpus_available) return;
  features.cpu_places = read_list(features.cpus_available, [&] {
    return CpuPlace{in.u32(), in.u32()};
  });
}

void read_numa_topology(ByteCursor& in, Contents& contents) {
  CpuListReader cpus(in);
  contents.features.numa_nodes = read_list(in.u32(), [&] {
    return NumaNode{in.u32(), in.u64(), in.u64(), cpus()};
  });
}

void read_pmu_names(ByteCursor& in, Contents& contents) {
  for (uint32_t left = in.u32(); left > 0; --left) {
    const uint32_t type = in.u32();
    contents.features.pmu_names[type] = read_string(in);
  }
}

void read_groups(ByteCursor& in, Contents& contents) {
  contents.features.groups = read_list(in.u32(), [&] {
    return EventGroup{read_string(in), in.u32(), in.u32()};
  });
}

void read_caches(ByteCursor& in, Contents& contents) {
  if (in.u32() != 1) return;  // a layout newer than ours
  CpuListReader cpus(in);
  contents.features.caches = read_list(in.u32(), [&] {
    return Cache{in.u32(), in.u32(), in.u32(), in.u32(), read_string(in), read_string(in), cpus()};
  });
}

void read_memory_topology(ByteCursor& in, Contents& contents) {
  if (in.u64() != 1) return;  // a layout newer than ours
  contents.features.memory_block_size = in.u64();
  contents.features.memory_nodes = read_list(in.u64(), [&] {
    const uint64_t id = in.u64();
    in.skip(8);  // the bit count comes twice
    const uint64_t bits = in.u64();
    return MemoryNode{id, read_list(bits / 64 + (bits % 64 != 0), [&] { return in.u64(); })};
  });
}

std::map<std::string, std::string> read_caps(ByteCursor& in) {
  const auto caps = read_list(in.u32(), [&] {
    return std::pair<std::string, std::string>{read_string(in), read_string(in)};
  });
  return {caps.begin(), caps.end()};
}

void read_core_pmu_caps(ByteCursor& in, Contents& contents) {
  contents.features.pmu_caps["cpu"] = read_caps(in);
}

void read_pmu_caps(ByteCursor& in, Contents& contents) {
  for (uint32_t left = in.u32(); left > 0; --left) {
    auto caps = read_caps(in);
    contents.features.pmu_caps[read_string(in)] = std::move(caps);
  }
}

void read_line_size(ByteCursor& in, Contents& contents) { contents.features.line_size = in.u32(); }

struct SectionReader {
  FeatureId id;
  void (*read)(ByteCursor&, Contents&);
};

constexpr SectionReader kReaders[] = {
    {kFeatureBuildId, read_build_ids},
    {kFeatureHostname, read_text<&Features::hostname>},
    {kFeatureOsRelease, read_text<&Features::os_release>},
    {kFeatureVersion, read_text<&Features::version>},
    {kFeatureArch, read_text<&Features::arch>},
    {kFeatureNrCpus, read_cpu_counts},
    {kFeatureCpuDesc, read_text<&Features::cpu_description>},
    {kFeatureCpuId, read_text<&Features::cpuid>},
    {kFeatureTotalMem, read_total_memory},
    {kFeatureCmdline, read_command_line},
    {kFeatureEventDesc, read_event_names},
    {kFeatureCpuTopology, read_cpu_topology},
    {kFeatureNumaTopology, read_numa_topology},
    {kFeaturePmuMappings, read_pmu_names},
    {kFeatureGroupDesc, read_groups},
    {kFeatureCache, read_caches},
    {kFeatureMemTopology, read_memory_topology},
    {kFeatureCpuPmuCaps, read_core_pmu_caps},
    {kFeaturePmuCaps, read_pmu_caps},
    {kFeatureLineSize, read_line_size},
};

const SectionReader* reader_for(uint64_t id) {
  for (const SectionReader& reader : kReaders) {
    if (reader.id == id) return &reader;
  }
  return nullptr;
}

}  // namespace

bool is_decoded_feature(uint64_t id) { return reader_for(id) != nullptr; }

void read_feature(uint64_t id, ByteCursor in, Contents& contents, Diagnostics& diagnostics) {
  std::vector<uint32_t>& present = contents.features.present;
  if (id >= kFeatureBits || std::count(present.begin(), present.end(), id) > 0) return;
  present.push_back(id);
  if (id > kLastKnownFeature) ++contents.totals.unknown_features;
  const SectionReader* reader = reader_for(id);
  if (reader == nullptr || in.empty()) return;
  try {
    reader->read(in, contents);
  } catch (const FormatError&) {
    diagnostics.warn(
        fmt::format("{}: header section {} is damaged and was left out; the samples "
                    "are not affected",
                    contents.path, id));
  }
}

BuildIdEntry read_build_id(uint16_t misc, int32_t pid, ByteCursor in) {
  constexpr size_t kIdBytes = 20;
  const std::string_view field = as_text(in.take(kIdBytes + 4));
  const size_t size = misc & kMiscBuildIdSize ? static_cast<uint8_t>(field[kIdBytes]) : kIdBytes;
  std::string_view id = field.substr(0, std::min(size, kIdBytes));
  if (id.find_first_not_of('\0') == std::string_view::npos) id = {};
  return {static_cast<uint16_t>(misc & PERF_RECORD_MISC_CPUMODE_MASK), pid, std::string(id),
          std::string(in.text(in.remaining()))};
}

}  // namespace amdmem::perfdata
