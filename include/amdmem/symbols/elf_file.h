#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "amdmem/base/file.h"

struct Elf;

namespace amdmem::symbols {

struct AddressRange {
  uint64_t start = 0, end = 0;

  [[nodiscard]] bool contains(uint64_t address) const { return address >= start && address < end; }
};

struct ElfSection {
  std::string_view name;
  uint32_t type = 0, link = 0;
  uint64_t flags = 0, address = 0, offset = 0, size = 0, entry_size = 0;
};

struct ElfSegment {
  uint32_t type = 0;
  uint64_t offset = 0, address = 0, file_size = 0, memory_size = 0;
  bool executable = false;
};

struct ElfSymbol {
  std::string_view name;
  uint64_t address = 0, size = 0;
  uint16_t section = 0;
  uint8_t type = 0, binding = 0, visibility = 0;
};

// A mapped ELF file. An "address" here is one of the file's own, before the load bias.
// If the file is cut short meanwhile, its lost bytes read as zeros.
// Const members are safe to call from any thread, and their views last as long as the file.
class ElfFile {
 public:
  // Null if the input is missing, unreadable or not ELF. Only a file that may have split DWARF
  // keeps a descriptor open.
  static std::unique_ptr<ElfFile> open(const std::string& path);
  static std::unique_ptr<ElfFile> open(const FileDescriptor& file);
  static std::unique_ptr<ElfFile> from_memory(std::string image);
  // The vdso that the running kernel gave this process.
  static std::unique_ptr<ElfFile> own_vdso();

  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  [[nodiscard]] const std::string& build_id() const { return build_id_; }  // raw bytes, or empty
  [[nodiscard]] uint16_t machine() const { return machine_; }              // EM_*
  [[nodiscard]] bool swapped() const;  // not in the host's byte order
  [[nodiscard]] Bytes image() const { return image_; }
  // By which libdw finds the .dwo files beside this one.
  [[nodiscard]] const FileDescriptor& descriptor() const { return descriptor_; }

  // An offset past a segment's bytes in the file counts as its .bss.
  [[nodiscard]] std::optional<uint64_t> address_of(uint64_t offset) const;
  [[nodiscard]] std::optional<uint64_t> offset_of(uint64_t address) const;
  // Fewer bytes than asked for, or none, where the file ends.
  [[nodiscard]] Bytes bytes_at(uint64_t offset, uint64_t size) const;
  [[nodiscard]] Bytes bytes_of(AddressRange range) const;

  // From the symbols and from .eh_frame, so stripped code has functions too.
  [[nodiscard]] std::optional<AddressRange> function_at(uint64_t address) const;

  [[nodiscard]] const std::vector<ElfSegment>& segments() const { return segments_; }
  [[nodiscard]] const std::vector<ElfSection>& sections() const { return sections_; }
  // Null if absent, or if only the header is left, as for code in a separate debug file.
  [[nodiscard]] const ElfSection* section(std::string_view name) const;
  [[nodiscard]] Bytes contents(const ElfSection& section) const;
  // The whole SHT_SYMTAB or SHT_DYNSYM table, in its own order. Without section headers, the
  // dynamic symbols are found as the loader finds them.
  [[nodiscard]] std::vector<ElfSymbol> symbols(uint32_t table_type) const;

  // For calls that libelf, which is not thread-safe, has a part in.
  template <class Use>
  auto with_handle(Use use) const {
    const std::scoped_lock lock(libelf_mutex_);
    return use(elf_);
  }

 private:
  ElfFile() = default;
  bool read_headers();

  std::string memory_;
  FileDescriptor descriptor_;
  Elf* elf_ = nullptr;
  Bytes image_;
  uint16_t machine_ = 0;
  std::string build_id_;
  std::vector<ElfSegment> segments_;
  std::vector<ElfSection> sections_;
  mutable std::mutex libelf_mutex_;
  mutable std::once_flag functions_read_;
  mutable std::vector<AddressRange> functions_;
};

// The GNU build id in a run of ELF notes, such as /sys/kernel/notes; empty if there is none.
std::string build_id_in_notes(Bytes notes, bool swapped = false);

}  // namespace amdmem::symbols
