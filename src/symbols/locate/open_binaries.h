#pragma once

#include "amdmem/symbols/elf_file.h"

namespace amdmem::symbols {

// Keeps the file until the process ends. If one of the same build is kept already, as for many
// recordings of one fleet, gives that. Null for null. Safe to call from any thread.
const ElfFile* keep_binary(std::unique_ptr<ElfFile> file, const std::string& path);

}  // namespace amdmem::symbols
