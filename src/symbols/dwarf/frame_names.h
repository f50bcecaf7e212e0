#pragma once

#include <span>
#include <string>

#include "symbols/dwarf/debug_info.h"

namespace amdmem::symbols {

// The name of the first of `functions`, which is inlined into the rest and has its code in `file`.
std::string function_name(DebugInfo& debug, std::span<const Die> functions,
                          const std::string& file);

}  // namespace amdmem::symbols
