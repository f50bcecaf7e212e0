#pragma once

#include "record/heap/preload/stack_trace.h"

// None of these allocates, changes errno or uses thread-local storage.
namespace amdmem::heap {

// Why a process cannot be logged.
enum class Obstacle { kNone, kSanitizer, kOwnAllocator };

// Call before the rest. With an obstacle, they do nothing, and call nothing.
void set_obstacle(Obstacle obstacle);
// Tells the recorder of this process, unless an allocation already has.
void announce();

// 0 if nothing is being logged.
uint64_t now();
// Both do nothing for null, or without a recorder. `time` must be from before the release.
void log_allocation(const void* address, size_t size, Caller from);
void log_release(const void* address, uint64_t time);

}  // namespace amdmem::heap
