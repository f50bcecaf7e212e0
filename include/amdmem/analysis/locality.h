#pragma once

#include <cstdint>
#include <string_view>

// The ways, other than contention, in which data layout slows a program. Sizes are in bytes.
namespace amdmem::analysis {

// A loop uses few bytes of each line that it fetches.
struct SparseStruct {
  static constexpr std::string_view kKind = "sparse-struct";
  uint64_t element_size = 0, used = 0, span = 0;
  // For each thousand elements: now, with the used bytes side by side, and in an array of their
  // own.
  uint64_t lines_now = 0, lines_if_reordered = 0, lines_if_split = 0;
};

// An instruction steps a line or more at a time, and comes back for the rest of the line later.
struct Strided {
  static constexpr std::string_view kKind = "strided";
  uint64_t stride = 0, span = 0;
};

// A load's address comes from the load before it, and the addresses are scattered.
struct PointerChasing {
  static constexpr std::string_view kKind = "pointer-chasing";
  uint64_t span = 0;
};

struct SplitAccess {
  static constexpr std::string_view kKind = "split-access";
  uint64_t width = 0;
  bool is_locked = false;
};

// Of an object's sampled loads, those served by another node's memory; or that missed the TLB.
struct RemoteMemory {
  static constexpr std::string_view kKind = "remote-memory";
  uint64_t loads = 0, of = 0;
};
struct PageWalks {
  static constexpr std::string_view kKind = "tlb";
  uint64_t loads = 0, of = 0;
};

}  // namespace amdmem::analysis
