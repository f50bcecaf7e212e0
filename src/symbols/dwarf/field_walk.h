#pragma once

#include "symbols/dwarf/type_table.h"

namespace amdmem::symbols {

// The leaves of `type` that overlap the given bytes. Arrays that
// `unknown_stride` steps through get "[]" for their index.
std::vector<Field> fields_of(const TypeNode& type, uint64_t offset, uint64_t size,
                             uint64_t unknown_stride = 0);

// A type with the name of `whole` and only the given bytes of it, for a variable that the optimiser
// has taken apart.
const TypeNode* piece_of(TypeTable& types, const TypeNode& whole, uint64_t offset, uint64_t size);

// Whether stepping by `stride` bytes moves between the elements of `array`.
bool is_stride_of(const TypeNode& array, uint64_t stride);

}  // namespace amdmem::symbols
