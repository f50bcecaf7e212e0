#pragma once

#include "amdmem/symbols/elf_file.h"

namespace amdmem::symbols {

// One unit of a .dwp package, as a .dwo file in memory: libdw reads packages only from 0.191.
// None if the package lacks the unit, or is damaged.
FileDescriptor unpack_unit(const ElfFile& package, uint64_t unit_id);

}  // namespace amdmem::symbols
