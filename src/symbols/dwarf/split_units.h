#pragma once

#include "symbols/dwarf/die.h"

namespace amdmem::symbols {

// With -gsplit-dwarf a binary has only the skeleton of a unit, which names a .dwo file.
std::string split_file_name(Die skeleton);

// The unit's entries, from `package` (which may be null) or from that file; none if missing.
// No other thread may use the skeleton's Elf handle, which was opened from `file`.
Die find_split_unit(Die skeleton, const ElfFile& file, const ElfFile* package);

}  // namespace amdmem::symbols
