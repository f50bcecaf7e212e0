#include "analysis/contention/judge/shares.h"

#include <algorithm>

#include "amdmem/base/percent.h"

namespace amdmem::analysis {

std::vector<std::vector<double>> shares_of(const std::vector<CauseMoves>& causes,
                                           const Evidence& evidence, const Survey& survey) {
  std::vector<std::optional<uint64_t>> ticks(evidence.lines.size());  // set for those listed
  for (const CauseMoves& cause : causes) {
    for (const LineMoves& line : cause.lines) ticks[line.evidence - evidence.lines.data()] = 0;
  }
  for (const auto& [lines, count] : evidence.ticks) {
    const auto nearest = std::find_if(lines.begin(), lines.end(), [&](uint32_t line) {
      return line != perfdata::kNone && ticks[line];
    });
    if (nearest != lines.end()) *ticks[*nearest] += count;
  }
  std::vector<std::vector<double>> shares;
  for (const CauseMoves& cause : causes) {
    std::vector<double>& percents = shares.emplace_back();
    for (const LineMoves& listed : cause.lines) {
      const LineEvidence& line = *listed.evidence;
      percents.push_back(
          cause.basis == CostBasis::kCpuTime
              ? percent_of(*ticks[&line - evidence.lines.data()], survey.ticks)
          : cause.basis == CostBasis::kLoadLatency
              ? percent_of(line.contended_latency, survey.totals.latency)
              : percent_of(line.sampled_shares, survey.time_samples() * kSharesPerSample));
    }
  }
  return shares;
}

}  // namespace amdmem::analysis
