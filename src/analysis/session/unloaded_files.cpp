#include "analysis/session/unloaded_files.h"

#include <sys/mman.h>

#include <set>

namespace amdmem::analysis {

std::vector<uint32_t> unloaded_file_of_each_mapping(const Session& session) {
  const symbols::AddressSpaces& spaces = session.spaces();
  const auto object_of = [](const symbols::Mapping& mapping) {
    return (mapping.continues != nullptr ? *mapping.continues : mapping).object;
  };
  std::set<symbols::ObjectId> unloaded;
  for (const perfdata::SideBand& entry : session.recording().side_band()) {
    const auto* map = std::get_if<perfdata::MmapRecord>(&entry.record);
    if (map == nullptr || (map->prot & PROT_WRITE) == 0) continue;
    const symbols::ImageId image = spaces.image_of(map->pid, entry.time);
    const symbols::Mapping* data = spaces.find(image, entry.time, map->start, false);
    if (data == nullptr || data->shared || !spaces.objects()[object_of(*data)].has_code) continue;
    // Where .bss ends, and other memory begins, is not recorded; its start will do.
    const uint64_t last = data->kind == symbols::MappingKind::kFile ? data->end - 1 : data->start;
    for (const uint64_t address : {data->start, last}) {
      const symbols::Mapping* latest = spaces.find(image, UINT64_MAX, address, false);
      const bool is_file = latest != nullptr && (latest->kind == symbols::MappingKind::kFile ||
                                                 data->kind == symbols::MappingKind::kFile);
      if (is_file && object_of(*latest) != object_of(*data)) unloaded.insert(object_of(*data));
    }
  }
  std::vector<uint32_t> files;
  if (unloaded.empty()) return files;
  for (const symbols::Mapping& mapping : spaces.mappings())
    files.push_back(unloaded.contains(object_of(mapping)) ? object_of(mapping) + 1 : 0);
  return files;
}

}  // namespace amdmem::analysis
