#pragma once

#include <string>
#include <variant>
#include <vector>

#include "amdmem/analysis/cache_line.h"

// What to change about a finding, as values. render/wording puts them in words.
namespace amdmem::analysis {

struct SeparateMembers {
  std::string first, second;  // as the summary calls them
  std::string moved;          // the declaration that must start a line
  bool is_bit_field = false;

  bool operator==(const SeparateMembers&) const = default;
};

struct SeparateVariables {
  std::string first, second;

  bool operator==(const SeparateVariables&) const = default;
};

struct PadElement {
  bool is_array = true;  // else the objects only lie side by side
  std::string array, element;
  uint64_t size = 0;
  bool is_struct = false;

  bool operator==(const PadElement&) const = default;
};

struct SeparateBlocks {
  struct Block {
    std::string place, function;  // of its allocation
    uint64_t size = 0;

    bool operator==(const Block& other) const {
      return place == other.place && function == other.function;
    }
  };

  Block first, second;
  bool is_typed = false;

  bool operator==(const SeparateBlocks&) const = default;
};

// For bytes that no declaration describes.
struct MoveApart {
  struct Value {
    std::string label;
    bool is_named = false;

    bool operator==(const Value&) const = default;
  };

  Value first, second;

  bool operator==(const MoveApart&) const = default;
};

using Fix = std::variant<SeparateMembers, SeparateVariables, PadElement, SeparateBlocks, MoveApart>;

// For bytes that the threads truly share.
struct ShardOrBatch {
  enum class Kind { kSeveralWriters, kOneWriter, kLock, kReferenceCount };

  Kind kind = Kind::kSeveralWriters;
  std::vector<std::string> names;  // busiest first

  bool operator==(const ShardOrBatch&) const = default;
};

struct Advice {
  Verdict verdict = Verdict::kUnknown;
  std::vector<Fix> fixes;  // for the false sharing
  ShardOrBatch truly_shared;
  std::string object;  // of the worst line, as is the region
  Region region;
  uint32_t line_size = 64;
  size_t line_count = 0;
  bool is_on_heap = false;
  bool has_more_values = false;  // than the two of the first MoveApart
};

}  // namespace amdmem::analysis
