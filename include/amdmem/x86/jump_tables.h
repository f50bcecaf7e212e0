#pragma once

#include <functional>
#include <vector>

#include "amdmem/base/bytes.h"

namespace amdmem::x86 {

// Up to `size` bytes of the program's file, by address; none where it has none.
using ReadProgram = std::function<Bytes(uint64_t address, uint64_t size)>;

// The offsets in a function at `address` that its jump tables may lead to. Compilers differ in how
// they index one, so whatever data it refers to is tried as a table; a wrong guess only ends a
// basic block early.
std::vector<size_t> jump_table_targets(Bytes function, uint64_t address, const ReadProgram& read);

}  // namespace amdmem::x86
