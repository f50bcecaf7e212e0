#pragma once

#include "symbols/inference/value.h"

namespace amdmem::symbols {

// Where debug information says that a local variable, or a piece of it, is for a stretch of code.
struct Binding {
  // Stands for a register: the canonical frame address.
  static constexpr uint8_t kCallFrame = 0xff;

  AddressRange code;  // if empty, it holds just as execution runs into `start`
  uint8_t base = 0;   // a register, by its DWARF number
  uint64_t addend = 0;
  bool in_memory = false;  // the piece is at base + addend; otherwise that sum is its value
  uint64_t size = 0;
  Value piece;       // a pointer to it
  Value base_value;  // what follows for the register
};

// Those of a function and of all that is inlined into it, outer scopes first.
std::vector<Binding> read_bindings(Die function, DebugInfo& debug, TypeTable& types, Names& names);

}  // namespace amdmem::symbols
