#pragma once

#include "amdmem/analysis/sharing.h"

namespace amdmem::analysis {

struct Explanation {
  std::string summary, advice;
};

// What shares the finding's lines without need, and how to part it.
Explanation explain_false_sharing(const Finding& finding, const std::vector<CacheLine>& lines,
                                  uint32_t line_size);

}  // namespace amdmem::analysis
