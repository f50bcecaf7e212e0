#pragma once

#include <optional>
#include <span>

#include "amdmem/x86/flow.h"

namespace amdmem::x86 {

// How one instruction's address moves from one iteration of its loop to the next.
struct LoopAccess {
  // An access that moves with it, itself included.
  struct Sibling {
    int64_t distance = 0;
    uint16_t size = 0;
  };

  uint64_t start = 0, end = 0;  // of the loop; of the function, if it is in none
  bool has_calls = false;
  std::optional<int64_t> stride;  // in bytes, where the code alone shows it
  // The load whose result gives its own next address, and this one's.
  std::optional<uint64_t> link;
  std::vector<Sibling> siblings;
};

// `function` is one function's steps. Nothing unless one at `address` has a memory operand.
// Branches within the loop are taken to run in the order of their addresses.
std::optional<LoopAccess> follow_access(std::span<const flow::Step> function, uint64_t address);

}  // namespace amdmem::x86
