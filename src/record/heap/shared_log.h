#pragma once

#include <fcntl.h>
#include <pthread.h>

#include <atomic>
#include <cstdint>

// The memory that the recorder shares with the heap library in every process of the command.
// What is written there survives the writer's exit, exec or crash.
namespace amdmem::record {

inline constexpr const char* kHeapLogVariable = "AMDMEM_HEAP_LOG";
inline constexpr int kHeapLogSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

// A ring of messages: one word with the pid (upper half) and a word count, then that many words
// of whole heap entries.
struct HeapLane {
  static constexpr uint64_t kWords = 1 << 17;

  alignas(64) pthread_mutex_t writer;  // robust, since a writer may be killed
  std::atomic<uint64_t> head;
  alignas(64) std::atomic<uint64_t> tail;
  alignas(64) uint64_t words[kWords];
};

struct SharedHeapLog {
  // Writers choose by CPU, so that logging does not itself share cache lines.
  static constexpr unsigned kLanes = 64;

  pthread_mutex_t recorder;  // held while the log is read: robust, so writers see a killed reader
  std::atomic<uint32_t> closed, processes;
  HeapLane lanes[kLanes];
};

}  // namespace amdmem::record
