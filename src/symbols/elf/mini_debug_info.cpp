#include "symbols/elf/mini_debug_info.h"

#include <lzma.h>

namespace amdmem::symbols {

std::unique_ptr<ElfFile> read_mini_debug_info(const ElfFile& binary) {
  constexpr size_t kLargest = 256 << 20;
  const ElfSection* section = binary.section(".gnu_debugdata");
  if (section == nullptr) return nullptr;
  const Bytes packed = binary.contents(*section);
  // Only the stream's end gives its plain size.
  for (size_t room = 1 << 20; room <= kLargest; room *= 4) {
    std::string plain(room, '\0');
    uint64_t memory_limit = kLargest;
    size_t read = 0, written = 0;
    const lzma_ret result = lzma_stream_buffer_decode(
        &memory_limit, 0, nullptr, reinterpret_cast<const uint8_t*>(packed.data()), &read,
        packed.size(), reinterpret_cast<uint8_t*>(plain.data()), &written, room);
    if (result == LZMA_OK) return ElfFile::from_memory(plain.substr(0, written));
    if (result != LZMA_BUF_ERROR) break;
  }
  return nullptr;
}

}  // namespace amdmem::symbols
