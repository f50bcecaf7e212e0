#include "feature_sections.h"

#include "amdmem/base/text.h"
#include "amdmem/perfdata/encode.h"
#include "amdmem/perfdata/format.h"

namespace amdmem::perfdata {
namespace {

using Sections = std::map<uint32_t, ByteBuffer>;

// perf works out where some sections end from this padding.
constexpr size_t kTextPadding = 64;
// perf inflates at most this much from one compressed record.
constexpr uint32_t kInflateLimit = 1 << 18;
constexpr uint32_t kZstd = 1;

void put_count(ByteBuffer& out, size_t count) { out.put(static_cast<uint32_t>(count)); }

void put_text(ByteBuffer& out, std::string text, size_t padding = kTextPadding) {
  text.resize(round_up(text.size() + 1, padding));
  put_count(out, text.size());
  out.put_bytes(bytes_of(text));
}

void put_cpu_lists(ByteBuffer& out, const std::vector<std::vector<uint32_t>>& lists) {
  put_count(out, lists.size());
  for (const auto& cpus : lists) put_text(out, format_ranges(cpus));
}

void add_machine(const Features& features, Sections& sections) {
  const std::pair<FeatureId, const std::string*> texts[] = {
      {kFeatureHostname, &features.hostname},       {kFeatureOsRelease, &features.os_release},
      {kFeatureVersion, &features.version},         {kFeatureArch, &features.arch},
      {kFeatureCpuDesc, &features.cpu_description}, {kFeatureCpuId, &features.cpuid}};
  for (const auto& [id, text] : texts) {
    if (!text->empty()) put_text(sections[id], *text);
  }
  if (features.cpus_available != 0) {
    sections[kFeatureNrCpus].put(features.cpus_available).put(features.cpus_online);
  }
  if (features.total_memory_kb != 0) sections[kFeatureTotalMem].put(features.total_memory_kb);
  if (!features.command_line.empty()) {
    put_count(sections[kFeatureCmdline], features.command_line.size());
    for (const std::string& word : features.command_line) put_text(sections[kFeatureCmdline], word);
  }
}

void add_cpu_topology(const Features& features, Sections& sections) {
  if (!features.socket_siblings.empty()) {
    ByteBuffer& out = sections[kFeatureCpuTopology];
    put_cpu_lists(out, features.socket_siblings);
    put_cpu_lists(out, features.core_siblings);
    for (const CpuPlace& place : features.cpu_places) out.put(place.core).put(place.socket);
  }
  if (!features.caches.empty()) {
    ByteBuffer& out = sections[kFeatureCache].put(uint32_t{1});
    put_count(out, features.caches.size());
    for (const Cache& cache : features.caches) {
      out.put(cache.level).put(cache.line_size).put(cache.sets).put(cache.ways);
      // Padded less, so that a large server's caches fit in a pipe's record.
      for (const std::string& text : {cache.type, cache.size, format_ranges(cache.cpus)}) {
        put_text(out, text, 4);
      }
    }
  }
}

void add_memory_topology(const Features& features, Sections& sections) {
  if (!features.numa_nodes.empty()) {
    ByteBuffer& out = sections[kFeatureNumaTopology];
    put_count(out, features.numa_nodes.size());
    for (const NumaNode& node : features.numa_nodes) {
      put_text(out.put(node.id).put(node.total_kb).put(node.free_kb), format_ranges(node.cpus));
    }
  }
  if (!features.memory_nodes.empty()) {
    ByteBuffer& out = sections[kFeatureMemTopology].put(uint64_t{1});
    out.put(features.memory_block_size).put(uint64_t{features.memory_nodes.size()});
    for (const MemoryNode& node : features.memory_nodes) {
      const uint64_t bits = node.blocks.size() * 64;
      out.put(node.id).put(bits).put(bits).put_bytes(std::as_bytes(std::span(node.blocks)));
    }
  }
}

void put_caps(ByteBuffer& out, const std::map<std::string, std::string>& caps) {
  put_count(out, caps.size());
  for (const auto& [name, value] : caps) {
    put_text(out, name);
    put_text(out, value);
  }
}

void add_pmus(const Features& features, Sections& sections) {
  if (!features.pmu_names.empty()) {
    ByteBuffer& out = sections[kFeaturePmuMappings];
    put_count(out, features.pmu_names.size());
    for (const auto& [type, name] : features.pmu_names) put_text(out.put(type), name);
  }
  ByteBuffer others;
  uint32_t other_count = 0;
  for (const auto& [pmu, caps] : features.pmu_caps) {
    if (caps.empty()) continue;
    put_caps(pmu == "cpu" ? sections[kFeatureCpuPmuCaps] : others, caps);
    if (pmu == "cpu") continue;
    put_text(others, pmu);
    ++other_count;
  }
  if (other_count != 0) sections[kFeaturePmuCaps].put(other_count).put_bytes(others.bytes());
}

void add_events(const Features& features, const std::vector<Event>& events, Sections& sections) {
  ByteBuffer& out = sections[kFeatureEventDesc];
  put_count(out, events.size());
  out.put(kWrittenAttrSize);
  for (const Event& event : events) {
    put_attr(event.attr, out);
    put_count(out, event.ids.size());
    put_text(out, event.name);
    out.put_bytes(std::as_bytes(std::span(event.ids)));
  }
  const auto any_has = [&](uint64_t field) {
    return std::any_of(events.begin(), events.end(),
                       [&](const Event& one) { return one.has(field); });
  };
  // With this feature, perf mem report refuses the file; perf report -b does without it.
  if (any_has(PERF_SAMPLE_BRANCH_STACK) && !any_has(PERF_SAMPLE_DATA_SRC)) {
    sections.try_emplace(kFeatureBranchStack);
  }
  if (features.groups.empty()) return;
  ByteBuffer& groups = sections[kFeatureGroupDesc];
  put_count(groups, features.groups.size());
  for (const EventGroup& group : features.groups) {
    put_text(groups, group.name);
    groups.put(group.leader).put(group.members);
  }
}

}  // namespace

void put_attr(const perf_event_attr& attr, ByteBuffer& out) {
  static_assert(sizeof attr >= kWrittenAttrSize);
  perf_event_attr sized = attr;
  sized.size = kWrittenAttrSize;
  out.put_bytes(std::as_bytes(std::span(&sized, 1)).first(kWrittenAttrSize));
}

Sections encode_features(const Features& features, const std::vector<Event>& events,
                         const WriteOptions& options) {
  Sections sections;
  add_machine(features, sections);
  add_cpu_topology(features, sections);
  add_memory_topology(features, sections);
  add_pmus(features, sections);
  add_events(features, events, sections);
  if (options.compression_level != 0) {
    const uint32_t version = 0, ratio = 1;
    sections[kFeatureCompressed].put(version).put(kZstd).put(options.compression_level);
    sections[kFeatureCompressed].put(ratio).put(kInflateLimit);
  }
  // A pipe has its build ids as records, and perf stops at a feature there that it does not know.
  if (options.pipe) return sections;
  for (const BuildIdEntry& entry : features.build_ids) {
    encode_build_id(entry, sections[kFeatureBuildId]);
  }
  return sections;
}

}  // namespace amdmem::perfdata
