#pragma once

#include <vector>

#include "amdmem/base/bytes.h"

namespace amdmem::x86 {

// The parts of a function that cannot be decoded. Nothing tells an unknown instruction's length, so
// each gap runs on to the next place that is sure to start an instruction.
struct UnknownCode {
  struct Gap {
    size_t start = 0, end = 0;
  };

  explicit UnknownCode(Bytes function);

  // Of the gap that starts at `offset`.
  [[nodiscard]] size_t end_of_gap(size_t offset) const;

  std::vector<Gap> gaps;
  std::vector<size_t> possible_targets;  // of jumps that a gap may hide
};

}  // namespace amdmem::x86
