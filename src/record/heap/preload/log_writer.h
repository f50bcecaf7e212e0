#pragma once

#include "record/heap/preload/stack_trace.h"

// None of these allocates, changes errno or uses thread-local storage.
namespace amdmem::heap {

uint64_t now();
// Both do nothing for null, or without a recorder. `time` must be from before the release.
void log_allocation(const void* address, size_t size, Caller from);
void log_release(const void* address, uint64_t time);

}  // namespace amdmem::heap
