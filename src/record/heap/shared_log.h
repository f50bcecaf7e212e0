#pragma once

#include <fcntl.h>

#include <atomic>
#include <cstdint>

// The memory that the recorder shares with the heap library in every process of the command.
// What is written there survives the writer's exit, exec or crash. No writer ever waits for
// another, which may be stopped or dead: it passes a busy lane by, and takes the next.
namespace amdmem::record {

inline constexpr const char* kHeapLogVariable = "AMDMEM_HEAP_LOG";
inline constexpr int kHeapLogSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

// A ring of messages: one word with the pid (upper half) and a word count, then that many words
// of whole heap entries.
struct HeapLane {
  static constexpr uint64_t kWords = 1 << 12;

  alignas(64) std::atomic<uint32_t> writer;  // its pid, for the length of one message
  std::atomic<uint64_t> head;
  alignas(64) std::atomic<uint64_t> tail;
  alignas(64) uint64_t words[kWords];
};

// The name of a program that the library stayed out of; empty if there was none.
struct ProgramName {
  std::atomic<char> letters[32];
};

struct SharedHeapLog {
  static constexpr unsigned kLanes = 128;

  std::atomic<uint32_t> closed, processes;
  std::atomic<uint64_t> given_up_at;  // when a writer found no room for too long, and closed it
  ProgramName sanitized, with_own_allocator;
  alignas(64) std::atomic<uint64_t> heartbeat;  // the recorder's
  HeapLane lanes[kLanes];
};

}  // namespace amdmem::record
