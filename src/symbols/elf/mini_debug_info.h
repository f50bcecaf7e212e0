#pragma once

#include "amdmem/symbols/elf_file.h"

namespace amdmem::symbols {

// The file of symbols that some distributions pack into a stripped binary's .gnu_debugdata.
// Null if there is none, or it is damaged.
std::unique_ptr<ElfFile> read_mini_debug_info(const ElfFile& binary);

}  // namespace amdmem::symbols
