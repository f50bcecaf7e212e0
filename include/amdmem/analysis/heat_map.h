#pragma once

#include <array>
#include <string>
#include <vector>

#include "amdmem/analysis/session.h"

namespace amdmem::analysis {

// Samples by virtual address and time.
struct HeatMap {
  static constexpr size_t kSteps = 80;

  // Bands are narrow where samples are dense, and leave out the space between them.
  struct Band {
    uint64_t first = 0, last = 0;
    std::string region;  // the object or kind of memory that has most of its samples
    uint64_t samples = 0;
    std::array<uint64_t, kSteps> by_step{};
  };

  std::string recording;
  uint64_t duration = 0;    // nanoseconds
  std::vector<Band> bands;  // rising; a few dozen at most
};

HeatMap build_heat_map(const Session& session);

}  // namespace amdmem::analysis
