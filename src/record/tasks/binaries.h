#pragma once

#include <sys/stat.h>

#include <map>
#include <memory>

#include "amdmem/base/diagnostics.h"
#include "amdmem/perfdata/side_band.h"
#include "amdmem/symbols/elf_file.h"

namespace amdmem::record {

// One version of a file that some task executes.
class Binary {
 public:
  // `file` may be empty, and `path` is then how to reach it.
  Binary(std::unique_ptr<symbols::ElfFile> elf, bool keeps_code, FileDescriptor file,
         std::string path, const struct stat& status);

  [[nodiscard]] const std::string& build_id() const { return build_id_; }
  // Null if the code was not kept, or the file has since been overwritten in place.
  [[nodiscard]] const symbols::ElfFile* code() const;
  // Call when the recording first gives it a name.
  void note_name(const std::string& path);
  void add_to_cache() const;

 private:
  std::string build_id_, path_, recorded_path_;
  FileDescriptor file_;
  struct stat status_;
  std::unique_ptr<symbols::ElfFile> elf_;
  mutable bool was_read_ = false;
};

// Takes hold of executable mappings' files as they appear, since they may soon be rebuilt or
// deleted, or be gone with their container.
class Binaries {
 public:
  explicit Binaries(Diagnostics& diagnostics);

  // Null unless the file is ELF and is the one that was mapped. `time` is the mapping's.
  Binary* find(const perfdata::MmapRecord& map, uint64_t time);
  // The same, for a mapping that need not be executable.
  Binary* open(const perfdata::MmapRecord& map, uint64_t time);
  // Copies those that the recording names to the build-id cache.
  void add_to_cache() const;

 private:
  using Version = std::array<uint64_t, 5>;

  [[nodiscard]] std::optional<std::string> locate(const perfdata::MmapRecord& map, uint64_t time,
                                                  struct stat& status) const;

  Diagnostics& diagnostics_;
  uint64_t start_time_, file_limit_;
  std::map<Version, std::unique_ptr<Binary>> binaries_;
};

}  // namespace amdmem::record
