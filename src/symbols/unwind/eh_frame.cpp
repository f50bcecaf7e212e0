#include "symbols/unwind/eh_frame.h"

#include <dwarf.h>
#include <elf.h>

#include <map>

#include "amdmem/base/byte_cursor.h"

namespace amdmem::symbols {
namespace {

void skip_leb128(ByteCursor& cursor) {
  while ((cursor.u8() & 0x80) != 0) {
  }
}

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
uint8_t read_address_encoding(ByteCursor entry, bool is_64_bit) {
  entry.skip(1);  // version
  std::string augmentation;
  while (const uint8_t letter = entry.u8()) augmentation += static_cast<char>(letter);
  if (!augmentation.starts_with('z')) return DW_EH_PE_absptr;
  // Code alignment, data alignment, return register, augmentation length.
  for (int i = 0; i < 4; ++i) skip_leb128(entry);
  for (const char letter : augmentation) {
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
  try {
    for (ByteCursor rest(contents, ".eh_frame", file.swapped()); !rest.empty();) {
      const uint64_t offset = contents.size() - rest.remaining();
      ByteCursor entry(rest.take(rest.u32()), ".eh_frame", file.swapped());
      if (entry.empty()) continue;
      const uint32_t distance_to_common = entry.u32();
      if (distance_to_common == 0) {
        encodings[offset] = read_address_encoding(entry, is_64_bit);
        continue;
      }
      const auto encoding = encodings.find(offset + 4 - distance_to_common);
      if (encoding == encodings.end()) break;
      uint64_t start = read_encoded(entry, encoding->second, is_64_bit);
      if ((encoding->second & 0x70) == DW_EH_PE_pcrel) start += section->address + offset + 8;
      const uint64_t size = read_encoded(entry, encoding->second, is_64_bit);
      if (size != 0) descriptions.push_back({{start, start + size}, section->address + offset});
    }
  } catch (const FormatError&) {
    // The entries before the damage still hold.
  }
  return descriptions;
}

}  // namespace amdmem::symbols
