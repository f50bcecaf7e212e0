#pragma once

#include "symbols/dwarf/type_table.h"

namespace amdmem::symbols {

// gfortran may give a common block no address, so it is sought by its symbol's name. None unless
// its variables add up to the symbol's size.
Die find_common_block(DebugInfo& debug, TypeTable& types, std::string_view symbol, uint64_t size);

}  // namespace amdmem::symbols
