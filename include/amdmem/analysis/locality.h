#pragma once

#include <cstdint>
#include <string_view>

// The ways, other than contention, in which data layout slows a program. Sizes are in bytes.
namespace amdmem::analysis {

enum class CacheLevel : uint8_t { kL1, kL2, kL3, kMemory };

// Where a loop finds many of its lines, and where it would after a change.
struct LevelChange {
  CacheLevel now = CacheLevel::kL1, after = CacheLevel::kL1;
  bool is_measured = false;  // `now` is; else both are the cache model's
};

// What scattered accesses go through.
enum class Structure : uint8_t { kArray, kSortedArray, kHashTable, kList, kTree, kSkipList };
// A standard library's, known by the names of its code.
enum class Container : uint8_t {
  kNone,
  kStdUnorderedMap,
  kStdMap,
  kStdList,
  kRustHashMap,
  kRustLinkedList,
  kGoMap,
};

// A loop uses few bytes of each line that it fetches.
struct SparseStruct {
  static constexpr std::string_view kKind = "sparse-struct";
  uint64_t element_size = 0, used = 0, span = 0;
  // For each thousand elements: now, with the used bytes side by side, and in an array of their
  // own.
  uint64_t lines_now = 0, lines_if_reordered = 0, lines_if_split = 0;
  LevelChange levels;
};

// A loop steps a line or more at a time, and comes back for the rest of the line too late.
struct Strided {
  static constexpr std::string_view kKind = "strided";
  uint64_t stride = 0, span = 0;
  uint64_t steps = 0;  // before it comes back
  uint64_t block = 0;  // so many steps stay in the L1 cache
  bool uses_few_sets = false;
  LevelChange levels;
  bool may_be_blocked = false;  // nothing showed how soon it comes back
};

// A walk would fit the L1 cache, but its stride puts its lines in a few of the sets.
struct SetConflict {
  static constexpr std::string_view kKind = "set-conflict";
  uint64_t stride = 0, steps = 0;
  uint64_t lines_held = 0;  // by those sets
  uint64_t padding = 0;     // for each row
  LevelChange levels;
};

// Loads go to scattered places in a large table, and one lookup does not depend on the last.
struct RandomAccess {
  static constexpr std::string_view kKind = "random-access";
  uint64_t span = 0;
  Structure structure = Structure::kArray;
  Container container = Container::kNone;
  bool overlaps_already = false;  // the loop is so tight that the CPU runs ahead by itself
  bool wants_huge_pages = false;
  LevelChange levels;
};

// A loop reads pointers in order, and what they point at is scattered.
struct ScatteredObjects {
  static constexpr std::string_view kKind = "scattered-objects";
  uint64_t span = 0;
  bool are_polymorphic = false;
  LevelChange levels;
};

// A load's address comes from the load before it, and the addresses are scattered.
struct PointerChasing {
  static constexpr std::string_view kKind = "pointer-chasing";
  uint64_t span = 0;
  Structure structure = Structure::kList;
  Container container = Container::kNone;
  LevelChange levels;
};

// A loop streams through structs that another order of members would make much smaller.
struct PaddedStruct {
  static constexpr std::string_view kKind = "padded-struct";
  uint64_t size = 0, holes = 0, better_size = 0, span = 0;  // the finding's fields have the order
  LevelChange levels;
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
  uint64_t loads = 0, of = 0;           // 0 if the source does not see the TLB
  uint64_t pages = 0, tlb_entries = 0;  // the cache model's
};

}  // namespace amdmem::analysis
