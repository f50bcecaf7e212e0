#include "amdmem/symbols/archive.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "amdmem/perfdata/recording.h"
#include "amdmem/symbols/heap_index.h"
#include "amdmem/symbols/stack_walker.h"
#include "symbols/locate/object_files.h"

namespace amdmem::symbols {
namespace {

constexpr const char* kRecordingName = "perf.data";

// A system-wide recording mentions far more files than its samples touch.
std::vector<bool> used_objects(const perfdata::Recording& recording, const AddressSpaces& spaces,
                               const HeapIndex& heap, ObjectFiles& files) {
  std::vector<bool> used(spaces.objects().size());
  const auto use = [&](Place place) {
    if (place.mapping == nullptr) return;
    used[place.mapping->object] = true;
    if (place.mapping->continues != nullptr) used[place.mapping->continues->object] = true;
  };
  StackWalker walker(recording, spaces, files);
  perfdata::SampleReader reader(recording);
  for (const perfdata::Chunk& chunk : recording.chunks()) {
    reader.open(chunk);
    while (const perfdata::Sample* sample = reader.next()) {
      const ImageId image = spaces.image_of(sample->pid, sample->time);
      const auto use_address = [&](uint64_t address) {
        use(spaces.data_place(image, sample->time, address));
      };
      use_address(sample->ip);
      use_address(sample->addr);
      for (size_t i = 0; i < sample->branches.size(); ++i) use_address(sample->branches[i]);
      for (const Place& frame : walker.frames(*sample)) use(frame);
    }
  }
  for (const HeapBlock& block : heap.blocks())
    for (const Place& frame : heap.stack(block.stack)) use(frame);
  // Modules are named from their kernel's kallsyms.
  const auto kind_of = [&](ObjectId id) { return spaces.objects()[id].kind; };
  bool has_module = false;
  for (ObjectId id = 0; id < used.size(); ++id)
    has_module |= used[id] && kind_of(id) == MappingKind::kModule;
  for (ObjectId id = 0; id < used.size(); ++id)
    if (has_module && kind_of(id) == MappingKind::kKernel) used[id] = true;
  return used;
}

void add_recording(TarWriter& tar, const std::string& path) {
  if (open_regular_file(path)) return tar.add_file(kRecordingName, path);
  // perf's directory format.
  tar.add_file(fmt::format("{}/data", kRecordingName), path + "/data");
  for (int part = 0; open_regular_file(fmt::format("{}/data.{}", path, part)); ++part)
    tar.add_file(fmt::format("{}/data.{}", kRecordingName, part),
                 fmt::format("{}/data.{}", path, part));
}

size_t add_objects(TarWriter& tar, const AddressSpaces& spaces, const std::vector<bool>& used,
                   ObjectFiles& files) {
  std::set<std::string> names;
  for (ObjectId id = 0; id < used.size(); ++id) {
    if (!used[id]) continue;
    const Object& object = spaces.objects()[id];
    const auto add = [&](const char* part, Bytes contents) {
      const std::string name = files.packed_name(object, part);
      if (!contents.empty() && names.insert(name).second) tar.add(name, contents);
    };
    const ElfFile* binary = files.binary(id);
    if (binary != nullptr) add(kBinaryPart, binary->image());
    if (const ElfFile* debug = files.debug_file(id); debug != nullptr && debug != binary)
      add(kDebugPart, debug->image());
    if (const ElfFile* supplement = files.supplement(id)) add(kSupplementPart, supplement->image());
    if (object.kind == MappingKind::kKernel)
      add(kSymbolsPart, bytes_of(files.kallsyms(object).value_or("")));
    if (object.kind == MappingKind::kJit)
      add(kSymbolsPart, bytes_of(files.jit_map(object).value_or("")));
  }
  return names.size();
}

}  // namespace

ArchiveSummary write_archive(const std::string& path, const perfdata::Recording& recording,
                             const AddressSpaces& spaces, const HeapIndex& heap,
                             ObjectFiles& files) {
  const std::vector<bool> used = used_objects(recording, spaces, heap, files);
  std::string unfinished = path + ".XXXXXX";
  const FileDescriptor file(mkostemp(unfinished.data(), O_CLOEXEC));
  if (!file) throw system_error("cannot create " + path, errno);
  try {
    TarWriter tar(file.get(), path);
    add_recording(tar, recording.path());
    const ArchiveSummary summary{add_objects(tar, spaces, used, files), tar.finish()};
    if (rename(unfinished.c_str(), path.c_str()) != 0)
      throw system_error("cannot create " + path, errno);
    return summary;
  } catch (...) {
    unlink(unfinished.c_str());
    throw;
  }
}

bool is_archive(const std::string& path) { return TarReader::has_magic(path); }

FileDescriptor unpack_recording(const std::string& path) {
  FileDescriptor copy = create_scratch_file();
  if (!TarReader(path).copy(kRecordingName, copy.get())) {
    throw Error(fmt::format("{} holds no single file named {}", path, kRecordingName),
                "unpack it with tar xf, and pass the recording in it to -i");
  }
  return copy;
}

}  // namespace amdmem::symbols
