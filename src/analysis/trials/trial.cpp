#include "amdmem/analysis/trial.h"

#include <algorithm>
#include <cmath>

#include "amdmem/analysis/fix.h"
#include "amdmem/analysis/interval.h"

namespace amdmem::analysis {
namespace {

// All are logarithms of a speed-up. Two builds of one program differ by about this much by where
// their code and data happen to lie, however many runs are made.
constexpr double kLeastDifference = 0.01;
// An interval within this of no change is called the same.
constexpr double kSameWithin = 0.03;
// A difference is known well enough to this, or to this share of itself.
constexpr double kSettledRadius = 0.05, kSettledShare = 0.2;

Timing geometric_means(std::span<const TimedPair> pairs, Timing TimedPair::*side) {
  Timing means{1, 1, 1};
  for (const TimedPair& pair : pairs) {
    for (double Timing::*part : {&Timing::wall_seconds, &Timing::cpu_seconds, &Timing::value})
      means.*part *= std::pow(pair.*side.*part, 1 / double(pairs.size()));
  }
  return means;
}

}  // namespace

Comparison compare_pairs(std::span<const TimedPair> pairs, Measure measure) {
  Comparison result{.pairs = pairs.size()};
  if (pairs.size() < kLeastPairs) return result;
  result.typical = {geometric_means(pairs, &TimedPair::before),
                    geometric_means(pairs, &TimedPair::after)};
  std::vector<double> gains;
  for (const TimedPair& pair : pairs)
    gains.push_back(std::log(pair.before.value / pair.after.value) *
                    (measure == Measure::kRate ? -1 : 1));
  const Interval gain = interval_of(gains);
  result.speedup = {std::exp(gain.mean), std::exp(gain.low()), std::exp(gain.high())};
  if (std::abs(gain.mean) - gain.radius > kLeastDifference) {
    result.outcome = gain.mean > 0 ? Outcome::kFaster : Outcome::kSlower;
    result.is_settled =
        gain.radius <= std::max(kSettledRadius, kSettledShare * std::abs(gain.mean));
  } else if (std::abs(gain.mean) + gain.radius < kSameWithin) {
    result.outcome = Outcome::kSame;
    result.is_settled = true;
  }
  return result;
}

Remedy remedy_for(const Finding& finding) {
  if (const Contention* contention = finding.contention()) {
    if (!contention->advice->patch.edits.empty()) return Remedy::kOwnPatch;
    return contention->travel > Travel::kWithinL3 ? Remedy::kOneL3 : Remedy::kUsersEdit;
  }
  if (std::holds_alternative<RemoteMemory>(finding.problem)) return Remedy::kOneL3;
  return std::visit(
      []<class Kind>(const Kind& problem) {
        if constexpr (requires { problem.wants_huge_pages; }) {
          if (problem.wants_huge_pages) return Remedy::kHugePages;
        }
        return std::is_same_v<Kind, PageWalks> ? Remedy::kHugePages : Remedy::kUsersEdit;
      },
      finding.problem);
}

bool may_gain_from_huge_pages(const Finding& finding) {
  // What the second-level TLB of a recent CPU covers with small pages.
  constexpr uint64_t kTlbReach = 8 << 20;
  return remedy_for(finding) == Remedy::kHugePages ||
         std::visit(
             [](const auto& problem) {
               if constexpr (requires { problem.span; }) {
                 return problem.span > kTlbReach;
               } else {
                 return false;
               }
             },
             finding.problem);
}

}  // namespace amdmem::analysis
