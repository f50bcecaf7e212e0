#pragma once

#include <algorithm>
#include <cmath>

#include "amdmem/analysis/finding.h"

// Arithmetic on ranges. Each end goes its own way through the model, from its own assumptions.
namespace amdmem::analysis {

template <class Combine>
Estimate end_by_end(const Estimate& a, const Estimate& b, Combine combine) {
  return {combine(a.percent, b.percent), combine(a.low, b.low), combine(a.high, b.high)};
}

inline Estimate lesser(const Estimate& a, const Estimate& b) {
  return end_by_end(a, b, [](double x, double y) { return std::min(x, y); });
}
inline Estimate greater(const Estimate& a, const Estimate& b) {
  return end_by_end(a, b, [](double x, double y) { return std::max(x, y); });
}
inline Estimate operator*(const Estimate& a, const Estimate& b) {
  return end_by_end(a, b, [](double x, double y) { return x * y; });
}
inline Estimate operator+(const Estimate& a, const Estimate& b) {
  return end_by_end(a, b, [](double x, double y) { return x + y; });
}
inline Estimate exactly(double value) { return {value, value, value}; }

// What a count of chance events may stand for. Under six, that includes none at all.
inline Estimate count_range(double count) {
  const double scatter = 2.4 * std::sqrt(count);
  return {count, std::max(count - scatter, 0.0), count + scatter};
}

}  // namespace amdmem::analysis
