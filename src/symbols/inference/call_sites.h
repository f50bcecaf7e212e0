#pragma once

#include <string_view>
#include <vector>

#include "symbols/object_symbols.h"

// Where a binary's x86-64 code calls a function, as addresses inside the calls. It goes by bytes,
// without decoding, so a match in mid-instruction is possible, though very rare.
namespace amdmem::symbols {

std::vector<uint64_t> calls_to_own(ObjectSymbols& object, uint64_t function);
// To a function of another binary, through its stub or its slot.
std::vector<uint64_t> calls_to_linked(ObjectSymbols& object, std::string_view name);

}  // namespace amdmem::symbols
