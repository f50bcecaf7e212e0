#include "amdmem/analysis/interval.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace amdmem::analysis {

// A confidence sequence for a mean of unknown variance: the means that a t-test's likelihood ratio,
// mixed over normally distributed effect sizes, has not rejected. Ville's inequality bounds the
// chance that the ratio ever reaches 1 / kRisk.
Interval interval_of(std::span<const double> values) {
  constexpr double kRisk = 0.05;
  // The precision of the mixture. This one is about the narrowest from 5 to 30 values.
  constexpr double kPrecision = 0.5;
  Interval interval{0, std::numeric_limits<double>::infinity()};
  if (values.empty()) return interval;
  const auto count = double(values.size());
  interval.mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double variance = 0;
  for (const double value : values) variance += std::pow(value - interval.mean, 2) / count;
  const double total = count + kPrecision;
  const double bound = std::pow(kRisk * kRisk * kPrecision / total, 1 / count);
  if (bound * total > kPrecision)
    interval.radius = std::sqrt(variance * total * (1 - bound) / (bound * total - kPrecision));
  return interval;
}

}  // namespace amdmem::analysis
