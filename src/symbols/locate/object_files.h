#pragma once

#include <map>
#include <mutex>

#include "amdmem/symbols/elf_file.h"
#include "amdmem/symbols/symbolizer.h"
#include "symbols/archive/tar.h"
#include "symbols/locate/debuginfod.h"
#include "symbols/process/jit_index.h"

namespace amdmem::symbols {

// What an archive may hold for an object.
inline constexpr const char *kBinaryPart = "elf", *kDebugPart = "debug", *kSupplementPart = "dwz",
                            *kSymbolsPart = "symbols";

// Finds the files behind a recording's objects, and only the very ones that were recorded.
// Safe to call from any thread. Results are null where nothing is found.
class ObjectFiles {
 public:
  ObjectFiles(const perfdata::Recording& recording, const AddressSpaces& spaces,
              SymbolOptions options, Diagnostics& diagnostics);

  // The program, library, vdso, vmlinux or module.
  const ElfFile* binary(ObjectId object);
  // The file with the object's DWARF, which may be the binary itself.
  const ElfFile* debug_file(ObjectId object);
  // The file into which dwz moved what several debug files have in common.
  const ElfFile* supplement(ObjectId object);
  // The .dwp file, which holds what -gsplit-dwarf split off.
  const ElfFile* package(ObjectId object);
  [[nodiscard]] std::optional<std::string> kallsyms(const Object& kernel) const;
  [[nodiscard]] std::optional<std::string> jit_map(const Object& jit);
  // What the recording itself has of that process's generated code and objects.
  const JitIndex& jit_index(uint32_t pid);

  // Where an archive has that part: within the tar file, or beside the recording once unpacked.
  [[nodiscard]] std::string packed_name(const Object& object, const char* part) const;

  // After the first few, these warnings are summed up in one.
  void warn(const std::string& message);

 private:
  struct Found {
    std::unique_ptr<ElfFile> file;
    std::string path;
  };
  struct Kept {
    Kept() = default;
    explicit Kept(Found found);

    const ElfFile* file = nullptr;
    std::string path;
  };

  [[nodiscard]] std::optional<std::string> packed_text(const Object& object) const;
  [[nodiscard]] Found packed_file(const Object& object, const char* part) const;
  Found find_binary(ObjectId id);
  Found find_on_disk(ObjectId id, std::string& complaint);
  Found find_kernel(const Object& kernel);
  Found find_debug_file(const Object& object, const ElfFile& binary);
  [[nodiscard]] Found find_by_build_id(const std::string& build_id, std::vector<std::string> paths,
                                       std::string_view cached_name) const;
  [[nodiscard]] Found download(const std::string& build_id, DebuginfodPart part) const;
  [[nodiscard]] std::vector<std::string> roots(const Object& object) const;
  [[nodiscard]] bool is_recording_host() const;
  const Kept& found_binary(ObjectId object);

  const perfdata::Recording& recording_;
  const perfdata::Features& features_;
  const AddressSpaces& spaces_;
  SymbolOptions options_;
  Diagnostics& diagnostics_;
  std::optional<uint64_t> recording_time_;
  std::string recording_directory_;
  std::optional<TarReader> archive_;
  std::recursive_mutex mutex_;
  std::map<ObjectId, Kept> binaries_, debug_files_, supplements_, packages_;
  std::set<std::string> warnings_;
  std::optional<std::map<uint32_t, JitIndex>> jit_indexes_;
};

}  // namespace amdmem::symbols
