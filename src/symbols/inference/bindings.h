#pragma once

#include "symbols/dwarf/type_table.h"

namespace amdmem::symbols {

// Where debug information says that a local variable, or a piece of it, is for a stretch of code.
struct Binding {
  // Stands for a register: the canonical frame address.
  static constexpr uint8_t kCallFrame = 0xff;

  AddressRange code;  // if empty, it holds just as execution runs into `start`
  uint8_t base = 0;   // a register, by its DWARF number
  uint64_t addend = 0;
  bool in_memory = false;  // the piece is at base + addend; otherwise that sum is its value
  uint64_t piece_offset = 0, piece_size = 0;
  const TypeNode* type = nullptr;
  std::string_view name;
};

// Those of a function and of all that is inlined into it, outer scopes first.
std::vector<Binding> read_bindings(Die function, DebugInfo& debug, TypeTable& types);

}  // namespace amdmem::symbols
