#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "amdmem/x86/flow.h"

namespace amdmem::x86 {

// What a function's code says of one instruction's address. Instructions go by their addresses,
// and 0 is none.
struct LoopAccess {
  // From one pass of its innermost loop to the next.
  enum class Motion : uint8_t {
    kIrregular,  // or in no loop
    kFixed,
    kStepped,
    kChained,  // it is in a node that a chain of loads leads to
  };
  // An access of the same loop at a constant distance, itself included.
  struct Sibling {
    uint64_t instruction = 0;
    int64_t distance = 0;
    uint16_t size = 0;
  };

  uint64_t loop = 0;          // where its innermost loop is entered
  uint32_t instructions = 0;  // in one pass of that loop, or of the function
  uint32_t branches = 0;      // conditional ones, and the loops within it
  uint32_t divisions = 0;
  uint64_t passes = 0;  // of each run of the loop, if that is a constant
  bool has_calls = false, has_prefetch = false;

  Motion motion = Motion::kIrregular;
  std::optional<int64_t> stride;  // if it is stepped by a constant
  // What the next loop out adds to it, if that is a constant.
  std::optional<int64_t> outer_stride;
  std::vector<Sibling> siblings;
  bool reads = false, writes = false, is_in_frame = false;

  uint64_t displacement = 0;  // its constant part
  uint64_t pointer_load = 0;  // that gave the pointer which it is counted from; a chain's first
  uint64_t index_load = 0;    // failing that, one that gave an index, or a JVM's short pointer
  bool is_indexed = false;    // an index that changes is added to a pointer that does not
  bool is_hashed = false;     // and that index comes of a mask, a shift or a division

  std::vector<uint64_t> links;   // a chain's loads that lead to the next node
  bool picks_link = false;       // among several of a node's
  bool descends_levels = false;  // by an index that counts down
};

// One function's loops, and how addresses move in them.
class FunctionLoops {
 public:
  explicit FunctionLoops(std::vector<flow::Step> steps);
  FunctionLoops(FunctionLoops&&) noexcept;
  ~FunctionLoops();

  // Nothing unless an instruction there has a memory operand.
  [[nodiscard]] std::optional<LoopAccess> follow(uint64_t instruction) const;
  // Or in a loop within it.
  [[nodiscard]] bool is_within(uint64_t instruction, uint64_t loop) const;
  // The functions that a loop calls directly.
  [[nodiscard]] std::vector<uint64_t> callees(uint64_t loop) const;

 private:
  struct Analysis;
  std::unique_ptr<const Analysis> analysis_;
};

}  // namespace amdmem::x86
