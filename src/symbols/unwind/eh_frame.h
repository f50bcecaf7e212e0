#pragma once

#include "amdmem/symbols/elf_file.h"

namespace amdmem::symbols {

struct FrameDescription {
  AddressRange code;
  uint64_t address = 0;  // of the entry itself
};

// The entries of .eh_frame, in the file's order, up to the first that is malformed.
std::vector<FrameDescription> read_eh_frame(const ElfFile& file);

}  // namespace amdmem::symbols
