#pragma once

#include <map>

#include "amdmem/symbols/elf_file.h"
#include "symbols/elf/symbol_table.h"

namespace amdmem::symbols {

// The symbols of a program or library, at the file's own addresses. `debug` may be null.
SymbolTable read_elf_symbols(const ElfFile& binary, const ElfFile* debug);

// The functions in a kernel module's .text, by their offset in it.
SymbolTable read_module_symbols(const ElfFile& module);

// What the dynamic linker puts into each slot of the global offset table, by the slot's address.
std::map<uint64_t, ElfSymbol> read_linked_slots(const ElfFile& binary);

}  // namespace amdmem::symbols
