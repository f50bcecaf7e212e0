#include "analysis/contention/judge/cost.h"

#include "amdmem/base/percent.h"
#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

uint64_t sum_over(const EvidenceList& lines, uint64_t LineEvidence::*member) {
  uint64_t sum = 0;
  for (const LineEvidence* line : lines) sum += line->*member;
  return sum;
}

double percent_of_samples(uint64_t shares, const Survey& survey) {
  return percent_of(shares, survey.time_samples() * kSharesPerSample);
}

// One basis for a whole cause, so that a stray load does not change what its stores are worth.
CostBasis basis_of(const Cause& cause, const Survey& survey) {
  if (survey.ticks > 0) return CostBasis::kCpuTime;
  uint64_t timed = 0, shares = 0;
  for (const Cause::Line& line : cause.lines) {
    timed += line.evidence->contended_timed_loads;
    shares += line.evidence->contended_shares;
  }
  return timed > 0 && cause.spread_percent == 0 &&
                 double(timed * kSharesPerSample) >= threshold::kTimedShare * double(shares)
             ? CostBasis::kLoadLatency
             : CostBasis::kSamples;
}

}  // namespace

double met_percent(const EvidenceList& lines, const Survey& survey) {
  return std::max(
      percent_of_samples(sum_over(lines, &LineEvidence::contended_shares), survey),
      percent_of(sum_over(lines, &LineEvidence::contended_latency), survey.totals.latency));
}

double sampled_percent(const EvidenceList& lines, const Survey& survey) {
  return percent_of_samples(sum_over(lines, &LineEvidence::sampled_shares), survey);
}

std::vector<CauseCost> costs_of(const std::vector<Cause>& causes, const Evidence& evidence,
                                const Survey& survey) {
  std::vector<std::optional<uint64_t>> ticks(evidence.lines.size());  // set for those listed
  for (const Cause& cause : causes) {
    for (const Cause::Line& line : cause.lines) ticks[line.evidence - evidence.lines.data()] = 0;
  }
  for (const auto& [lines, count] : evidence.ticks) {
    const auto nearest = std::find_if(lines.begin(), lines.end(), [&](uint32_t line) {
      return line != perfdata::kNone && ticks[line];
    });
    if (nearest != lines.end()) *ticks[*nearest] += count;
  }
  std::vector<CauseCost> costs;
  for (const Cause& cause : causes) {
    CauseCost& cost = costs.emplace_back(CauseCost{basis_of(cause, survey)});
    for (const Cause::Line& listed : cause.lines) {
      const LineEvidence& line = *listed.evidence;
      cost.percents.push_back(cost.basis == CostBasis::kCpuTime
                                  ? percent_of(*ticks[&line - evidence.lines.data()], survey.ticks)
                              : cost.basis == CostBasis::kLoadLatency
                                  ? percent_of(line.contended_latency, survey.totals.latency)
                                  : percent_of_samples(line.sampled_shares, survey));
    }
  }
  return costs;
}

}  // namespace amdmem::analysis
