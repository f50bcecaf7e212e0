#pragma once

#include "amdmem/symbols/elf_file.h"

namespace amdmem::symbols {

// For a file without section headers: .dynsym, .dynstr and .eh_frame, as far as its segments
// lead to them.
std::vector<ElfSection> sections_from_segments(const ElfFile& file);

}  // namespace amdmem::symbols
