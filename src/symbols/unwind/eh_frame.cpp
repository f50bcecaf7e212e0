#include "symbols/unwind/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <map>

#include "amdmem/base/byte_cursor.h"

namespace amdmem::symbols {
namespace {

uint64_t read_encoded(ByteCursor& cursor, uint8_t encoding, bool is_64_bit) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
      return is_64_bit ? cursor.u64() : cursor.u32();
    case DW_EH_PE_udata4:
      return cursor.u32();
    case DW_EH_PE_sdata4:
      return cursor.read<int32_t>();
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return cursor.u64();
    default:
      throw FormatError("unknown pointer encoding in .eh_frame");
  }
}

// How the frame descriptions that use this common entry encode their addresses.
uint8_t read_address_encoding(const Dwarf_CIE& common, bool is_64_bit) {
  ByteCursor entry(
      std::as_bytes(std::span(common.augmentation_data, common.augmentation_data_size)),
      ".eh_frame");
  for (const char letter : std::string_view(common.augmentation)) {
    if (letter == 'R') return entry.u8();
    if (letter == 'L') entry.skip(1);
    if (letter == 'P') {
      const uint8_t encoding = entry.u8();
      read_encoded(entry, encoding, is_64_bit);
    }
  }
  return DW_EH_PE_absptr;
}

}  // namespace

std::vector<FrameDescription> read_eh_frame(const ElfFile& file) {
  const ElfSection* section = file.section(".eh_frame");
  if (section == nullptr) return {};
  const Bytes contents = file.contents(*section);
  const bool is_64_bit = file.image()[EI_CLASS] == std::byte{ELFCLASS64};
  std::vector<FrameDescription> descriptions;
  std::map<uint64_t, uint8_t> encodings;  // by the offset of a common entry
  const auto* identity = reinterpret_cast<const unsigned char*>(file.image().data());
  Elf_Data data{.d_buf = const_cast<std::byte*>(contents.data()), .d_size = contents.size()};
  try {
    Dwarf_CFI_Entry found;
    for (Dwarf_Off offset = 0, next = 0;
         dwarf_next_cfi(identity, &data, true, offset, &next, &found) == 0; offset = next) {
      if (dwarf_cfi_cie_p(&found)) {
        encodings[offset] = read_address_encoding(found.cie, is_64_bit);
        continue;
      }
      const auto encoding = encodings.find(found.fde.CIE_pointer);
      if (encoding == encodings.end()) break;
      // libdw leaves the addresses encoded.
      const Bytes fields = std::as_bytes(std::span(found.fde.start, found.fde.end));
      ByteCursor entry(fields, ".eh_frame", file.swapped());
      uint64_t start = read_encoded(entry, encoding->second, is_64_bit);
      if ((encoding->second & 0x70) == DW_EH_PE_pcrel)
        start += section->address + (fields.data() - contents.data());
      const uint64_t size = read_encoded(entry, encoding->second, is_64_bit);
      if (size != 0) descriptions.push_back({{start, start + size}, section->address + offset});
    }
  } catch (const FormatError&) {
    // The entries before the damage still hold.
  }
  return descriptions;
}

}  // namespace amdmem::symbols
