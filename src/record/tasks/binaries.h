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
  Binary(std::unique_ptr<symbols::ElfFile> elf, bool keeps_code, std::string path,
         const struct stat& status);

  [[nodiscard]] const std::string& build_id() const { return build_id_; }
  // Null if the code was not kept, or the file has since been overwritten in place.
  [[nodiscard]] const symbols::ElfFile* code() const;

 private:
  std::string build_id_, path_;
  struct stat status_;
  std::unique_ptr<symbols::ElfFile> elf_;
};

// Opens executable mappings' files as they appear, since they may soon be rebuilt or deleted.
class Binaries {
 public:
  Binaries(bool keeps_code, Diagnostics& diagnostics);

  // Null unless the file is ELF and is the one that was mapped. `time` is the mapping's.
  Binary* find(const perfdata::MmapRecord& map, uint64_t time);

 private:
  using Version = std::array<uint64_t, 5>;

  [[nodiscard]] std::optional<std::string> locate(const perfdata::MmapRecord& map, uint64_t time,
                                                  struct stat& status) const;

  bool keeps_code_;
  Diagnostics& diagnostics_;
  uint64_t start_time_;
  std::map<Version, std::unique_ptr<Binary>> binaries_;
};

}  // namespace amdmem::record
