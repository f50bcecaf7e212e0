#include "symbols/process/object_table.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "amdmem/base/text.h"

namespace amdmem::symbols {
namespace {

constexpr std::string_view kKernelPrefix = "[kernel.kallsyms";

// "/lib/modules/6.1/snd-pcm.ko.xz" gives "[snd_pcm]"; empty for any other file.
std::string module_name(std::string_view path) {
  const std::string_view file = base_name(path);
  const size_t suffix = file.rfind(".ko");
  if (suffix == std::string_view::npos) return {};
  std::string name = fmt::format("[{}]", file.substr(0, suffix));
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

MappingKind user_kind(const perfdata::MmapRecord& record) {
  const std::string& path = record.path;
  if (path == "[vdso]") return MappingKind::kVdso;
  const bool anonymous = path == "//anon" || path.starts_with("/dev/zero") ||
                         path.starts_with("/anon_hugepage") || path.starts_with("/SYSV") ||
                         path.starts_with("[anon") || (record.flags & MAP_HUGETLB) != 0;
  const bool heap = path == "[heap]", stack = path.starts_with("[stack");
  if (!anonymous && !heap && !stack) return MappingKind::kFile;
  if ((record.prot & PROT_EXEC) != 0) return MappingKind::kJit;
  return heap ? MappingKind::kHeap : stack ? MappingKind::kStack : MappingKind::kAnonymous;
}

}  // namespace

ObjectTable::ObjectTable(std::vector<Object>& objects,
                         const std::vector<perfdata::BuildIdEntry>& build_ids)
    : objects_(objects) {
  for (const perfdata::BuildIdEntry& entry : build_ids) {
    if (entry.id.find_first_not_of('\0') == std::string::npos) continue;
    const auto [known, added] = build_ids_.emplace(entry.path, entry.id);
    if (!added && known->second != entry.id) known->second.clear();
    if (entry.cpumode == PERF_RECORD_MISC_KERNEL && !entry.path.starts_with('[') &&
        module_name(entry.path).empty() && entry.path.find("vmlinux") != std::string::npos)
      kernel_path_ = entry.path;
  }
}

std::string ObjectTable::build_id_of(const std::string& path) const {
  const auto found = build_ids_.find(path);
  return found == build_ids_.end() ? std::string() : found->second;
}

Object ObjectTable::kernel_object(const perfdata::MmapRecord& record) const {
  if (!record.path.starts_with(kKernelPrefix)) {
    const std::string name = module_name(record.path);
    return {.kind = MappingKind::kModule,
            .path = record.path,
            .name = name.empty() ? std::string(base_name(record.path)) : name};
  }
  return {
      .kind = MappingKind::kKernel,
      .path = kernel_path_,
      .name = kernel_path_.starts_with('[') ? kernel_path_ : "[kernel.vmlinux]",
      .anchor_symbol = record.path.substr(std::min(record.path.size(), kKernelPrefix.size() + 1)),
      .anchor_address = record.page_offset};
}

ObjectId ObjectTable::intern(const perfdata::MmapRecord& record) {
  Object object;
  if (record.cpumode == PERF_RECORD_MISC_KERNEL) {
    object = kernel_object(record);
  } else {
    object = {user_kind(record), record.path, std::string(base_name(record.path))};
  }
  if (object.kind == MappingKind::kJit) {
    object.path = fmt::format("/tmp/perf-{}.map", record.pid);
    object.name = fmt::format("[JIT] tid {}", record.pid);
  } else if (object.kind == MappingKind::kFile) {
    object.inode = record.inode;
    object.inode_generation = record.inode_generation;
  }
  object.pid = record.pid;
  object.build_id = record.build_id.empty() ? build_id_of(object.path) : record.build_id;
  return intern(std::move(object));
}

ObjectId ObjectTable::intern(const perfdata::KsymbolRecord& record) {
  return intern(Object{MappingKind::kKernelSymbol, record.name, record.name});
}

ObjectId ObjectTable::intern(Object object) {
  // Records made up from /proc have no generation, so a file may come with and without one.
  const auto [known, added] = ids_.try_emplace(
      {object.path, object.build_id, object.inode, static_cast<uint64_t>(object.kind)},
      objects_.size());
  if (!added) {
    uint64_t& generation = objects_[known->second].inode_generation;
    if (generation == 0) generation = object.inode_generation;
    if (object.inode_generation == 0 || object.inode_generation == generation) return known->second;
    known->second = objects_.size();
  }
  objects_.push_back(std::move(object));
  return known->second;
}

}  // namespace amdmem::symbols
