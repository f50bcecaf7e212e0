#pragma once

#include <map>

#include "symbols/elf/symbol_table.h"

// Symbol tables that come as text, which must outlast them. Malformed lines are passed over.
namespace amdmem::symbols {

// By module, as in "[ext4]"; the kernel's own are under "". Hidden addresses give nothing.
std::map<std::string_view, SymbolTable> parse_kallsyms(std::string_view text);

// A perf-PID.map: "START SIZE name". Where code was replaced, the later line holds, and the
// earlier ones are its aliases.
SymbolTable parse_jit_map(std::string_view text);

}  // namespace amdmem::symbols
