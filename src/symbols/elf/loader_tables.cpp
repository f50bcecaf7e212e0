#include "symbols/elf/loader_tables.h"

#include <dwarf.h>
#include <elf.h>

#include <algorithm>
#include <map>

#include "amdmem/base/byte_cursor.h"

namespace amdmem::symbols {
namespace {

class LoaderTables {
 public:
  explicit LoaderTables(const ElfFile& file)
      : file_(file), word_size_(file.image()[EI_CLASS] == std::byte{ELFCLASS64} ? 8 : 4) {}

  void add_symbols(const ElfSegment& dynamic) {
    std::map<uint64_t, uint64_t> tags;
    for (ByteCursor rest = from(dynamic.address); const uint64_t tag = word(rest);)
      tags[tag] = word(rest);
    const uint64_t count = tags.contains(DT_GNU_HASH) ? hashed_symbols(from(tags[DT_GNU_HASH]))
                                                      : from(tags[DT_HASH] + 4).u32();
    add({.name = ".dynstr",
         .type = SHT_STRTAB,
         .address = tags[DT_STRTAB],
         .size = tags[DT_STRSZ]});
    add({.name = ".dynsym",
         .type = SHT_DYNSYM,
         .link = static_cast<uint32_t>(sections.size() - 1),
         .address = tags[DT_SYMTAB],
         .size = count * tags[DT_SYMENT]});
  }

  // The section ends with an empty entry, so it needs no exact size.
  void add_frames(const ElfSegment& header) {
    ByteCursor rest = from(header.address + 1);
    if (rest.u8() != (DW_EH_PE_pcrel | DW_EH_PE_sdata4)) return;
    rest.skip(2);
    const uint64_t address = header.address + 4 + rest.read<int32_t>();
    add({.name = ".eh_frame",
         .type = SHT_PROGBITS,
         .address = address,
         .size = from(address).remaining()});
  }

  std::vector<ElfSection> sections;

 private:
  [[nodiscard]] ByteCursor from(uint64_t address) const {
    return {file_.bytes_of({address, UINT64_MAX}), "a segment", file_.swapped()};
  }
  uint64_t word(ByteCursor& rest) const { return word_size_ == 8 ? rest.u64() : rest.u32(); }

  void add(ElfSection section) {
    section.offset = file_.offset_of(section.address).value_or(UINT64_MAX);
    sections.push_back(section);
  }

  // The last symbol ends the chain of the highest bucket.
  [[nodiscard]] uint64_t hashed_symbols(ByteCursor table) const {
    const uint32_t buckets = table.u32(), first = table.u32(), filter_words = table.u32();
    table.skip(4 + filter_words * word_size_);
    uint64_t last = 0;
    for (uint32_t bucket = 0; bucket < buckets; ++bucket)
      last = std::max<uint64_t>(last, table.u32());
    if (last < first) return first;
    table.skip(4 * (last - first));
    while ((table.u32() & 1) == 0) ++last;
    return last + 1;
  }

  const ElfFile& file_;
  uint64_t word_size_;
};

}  // namespace

std::vector<ElfSection> sections_from_segments(const ElfFile& file) {
  LoaderTables tables(file);
  try {
    for (const ElfSegment& segment : file.segments()) {
      if (segment.type == PT_DYNAMIC) tables.add_symbols(segment);
      if (segment.type == PT_GNU_EH_FRAME) tables.add_frames(segment);
    }
  } catch (const FormatError&) {
    // The tables before the damage still hold.
  }
  return std::move(tables.sections);
}

}  // namespace amdmem::symbols
