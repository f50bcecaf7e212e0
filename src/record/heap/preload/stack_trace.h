#pragma once

#include <cstddef>
#include <cstdint>

namespace amdmem::heap {

// Enough to get above a standard container at -O0.
inline constexpr size_t kMaxFrames = 24;

// The registers of a hook's caller, as of the return.
struct Caller {
  uintptr_t ip = 0, sp = 0, bp = 0;
};

[[gnu::always_inline]] inline Caller caller() {
  Caller found{reinterpret_cast<uintptr_t>(__builtin_return_address(0))};
#if defined(__x86_64__)
  const auto* frame = static_cast<const uintptr_t*>(__builtin_frame_address(0));
  found.bp = frame[0];
  found.sp = reinterpret_cast<uintptr_t>(frame + 2);
#endif
  return found;
}

// Fills `frames` with up to kMaxFrames return addresses, and returns how many.
size_t trace_stack(Caller from, uint64_t* frames);

// Call when code has been unloaded.
void forget_unwind_rules();

}  // namespace amdmem::heap
