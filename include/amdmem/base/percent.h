#pragma once

#include <cstdint>

namespace amdmem {

// Nothing is 0% of nothing.
inline double percent_of(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace amdmem
