#pragma once

#include <span>
#include <vector>

#include "amdmem/x86/flow.h"

namespace amdmem::x86 {

// A function's basic blocks, and its loops. A loop goes by its header: the block it is entered at.
class ControlFlow {
 public:
  static constexpr size_t kNoLoop = SIZE_MAX;

  struct Block {
    size_t first = 0, end = 0;  // steps
    std::vector<size_t> successors, predecessors;
    std::vector<size_t> latches;  // of a header: the blocks that jump back to it
    size_t loop = kNoLoop;        // the innermost
    size_t outer_loop = kNoLoop;  // of a header
  };

  explicit ControlFlow(std::span<const flow::Step> steps);

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  // Each block comes after all that lead to it, but for its latches.
  [[nodiscard]] const std::vector<size_t>& order() const { return order_; }
  [[nodiscard]] size_t block_of(size_t step) const;
  // Or in a loop within it.
  [[nodiscard]] bool is_in_loop(size_t block, size_t loop) const;

 private:
  void link(std::span<const flow::Step> steps);
  void search_from(size_t root);
  void gather_loop(size_t header);

  std::vector<Block> blocks_;
  std::vector<size_t> order_;
  std::vector<size_t> entered_, left_;  // by block: when the search did; 0 until then
  size_t clock_ = 0;
};

// The first step at or after `address`.
size_t step_at(std::span<const flow::Step> steps, uint64_t address);

}  // namespace amdmem::x86
