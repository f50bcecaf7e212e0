#pragma once

#include <span>

namespace amdmem::analysis {

struct Interval {
  double mean = 0, radius = 0;  // infinite while there are too few values

  [[nodiscard]] double low() const { return mean - radius; }
  [[nodiscard]] double high() const { return mean + radius; }
};

// The fewest pairs of runs from which a result is worth giving.
inline constexpr size_t kLeastPairs = 5;

// Where the mean of independent, roughly normal values lies. In 19 of 20 series, it holds after
// every value at once, so a caller may look after each and stop by any rule.
Interval interval_of(std::span<const double> values);

}  // namespace amdmem::analysis
