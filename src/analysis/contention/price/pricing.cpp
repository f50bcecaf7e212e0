#include "amdmem/analysis/pricing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "amdmem/analysis/interval.h"

namespace amdmem::analysis {
namespace {

// Past this many pairs, or these seconds of runs, the user has waited long enough.
constexpr size_t kMostPairs = 10;
constexpr double kMostSecondsOfRuns = 20;
// Points of CPU time by which control runs and a padded build may differ, however many there are:
// pinning is late, and the timer itself takes time.
constexpr double kControlErrorPoints = 3;
// Pairs stop once their interval is this narrow, in points.
constexpr double kSettledPoints = 4;
// A figure is withheld if its error is over this, and over half of itself.
constexpr double kUselessErrorPoints = 15;
// Seconds in user code: 200 ticks.
constexpr double kShortestMeasuredRun = 0.05;
// Of a run's ticks. With so many on one CPU, it ran there.
constexpr double kPinnedShare = 0.9;
// Seconds on other CPUs that can pass before pinning takes hold: a few time slices.
constexpr double kPinningDelay = 0.02;
// Of the wall time. A command that takes the same to this on one CPU stops by the clock.
constexpr double kSameWallShare = 0.025;
// Of the longer run's CPU time. Control runs with a greater deviation do different work.
constexpr double kSteadyWorkShare = 0.2;
// A cost within its error of zero is called nothing, if it is surely under this.
constexpr double kNothingPercent = 10;
// Two functions are of one loop if ticks pass between them this often, and nearly as if by chance.
constexpr uint64_t kLeastChanges = 6;
constexpr double kShareOfChance = 0.4;

// Stands for the time in the kernel, among the functions. Threads that queue for a lock spend it.
const std::string kInKernel = "\n";

// By function: the weight, and in the end the share, of it that each finding has.
using Claims = std::map<std::string, std::map<size_t, double>>;

Claims claims_of(const FindingReport& report) {
  Claims claims;
  for (size_t index = 0; index < report.findings.size(); ++index) {
    const Contention* contention = report.findings[index].contention();
    if (contention == nullptr) continue;
    for (const uint32_t line : contention->lines) {
      for (const LineOffset& offset : report.lines[line].offsets) {
        if (!offset.contended) continue;
        for (const CodeSite& site : offset.code) {
          // A writer that only watchpoints saw has a claim too, though the least.
          const double weight = double(site.counts.accesses()) + 1;
          const NamedInstruction& code = *site.instruction;
          claims[lasting_name(code.symbol, code.dso)][index] += weight;
          if (site.works_on_locks) claims[kInKernel][index] += weight;
        }
      }
    }
  }
  return claims;
}

double user_seconds(const RunProfile& run) {
  return std::accumulate(run.functions.begin(), run.functions.end(), 0.0,
                         [](double sum, const auto& function) { return sum + function.second; });
}

// A store's stall lands on what runs next, often in its caller. So a finding also has the functions
// that its threads keep passing between with its own, unless they are another finding's.
void claim_surroundings(const RunProfile& run, Claims& claims) {
  const double total = user_seconds(run);
  const Claims direct = claims;
  for (const auto& [pair, count] : run.changes) {
    const bool first_is_claimed = direct.contains(pair.first);
    if (first_is_claimed == direct.contains(pair.second)) continue;
    const double by_chance = 2 * double(run.ticks) * (run.functions.at(pair.first) / total) *
                             (run.functions.at(pair.second) / total);
    if (count < kLeastChanges || double(count) < kShareOfChance * by_chance) continue;
    for (const auto& [finding, weight] : direct.at(first_is_claimed ? pair.first : pair.second))
      claims[first_is_claimed ? pair.second : pair.first][finding] += weight;
  }
}

// Each finding's excess on many CPUs, then that of all other code; in percent of that run.
std::vector<double> excesses(const RunPair& pair, const Claims& claims, size_t finding_count) {
  std::vector<double> percents(finding_count + 1);
  const double total = std::max(pair.on_many.cpu, user_seconds(pair.on_many));
  const auto add = [&](const std::string& function, double seconds) {
    const double percent = 100 * seconds / total;
    const auto claim = claims.find(function);
    if (claim == claims.end()) {
      percents.back() += percent;
      return;
    }
    for (const auto& [finding, share] : claim->second) percents[finding] += share * percent;
  };
  for (const auto& [run, sign] : {std::pair(&pair.on_many, 1), {&pair.on_one, -1}}) {
    for (const auto& [function, seconds] : run->functions) add(function, sign * seconds);
    add(kInKernel, sign * std::max(run->cpu - user_seconds(*run), 0.0));
  }
  return percents;
}

double deviation_of(const std::vector<double>& values) {
  const auto count = double(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return count > 1 ? std::sqrt(squares / (count - 1)) : 0;
}

// For each finding, then for all other code: its excess in each pair.
std::vector<std::vector<double>> series_of(const FindingReport& report,
                                           const std::vector<RunPair>& pairs) {
  Claims claims = claims_of(report);
  claim_surroundings(pairs.front().on_many, claims);
  for (auto& [function, shares] : claims) {
    double total = 0;
    for (const auto& [finding, weight] : shares) total += weight;
    for (auto& [finding, weight] : shares) weight /= total;
  }
  std::vector<std::vector<double>> series(report.findings.size() + 1);
  for (const RunPair& pair : pairs) {
    const std::vector<double> percents = excesses(pair, claims, report.findings.size());
    for (size_t index = 0; index < series.size(); ++index) series[index].push_back(percents[index]);
  }
  return series;
}

}  // namespace

std::optional<NoFigure> find_fault(const std::vector<RunPair>& pairs) {
  const RunPair& latest = pairs.back();
  if (user_seconds(latest.on_many) < kShortestMeasuredRun) return NoFigure::kTooShort;
  // What the control run spends on other CPUs is contended, and so goes missing from the figure.
  const double elsewhere = (1 - latest.on_one.busiest_cpu_share) * user_seconds(latest.on_one);
  if (latest.on_one.busiest_cpu_share < kPinnedShare &&
      100 * elsewhere > kControlErrorPoints * user_seconds(latest.on_many))
    return elsewhere < kPinningDelay ? NoFigure::kTooShort : NoFigure::kLeftItsCpu;
  if (latest.on_many.busiest_cpu_share >= kPinnedShare) return NoFigure::kUsedOneCpu;
  if (latest.on_one.busy_threads == 1 && latest.on_many.busy_threads > 1)
    return NoFigure::kFewerThreads;
  if (pairs.size() < kLeastPairs) return std::nullopt;
  if (std::all_of(pairs.begin(), pairs.end(), [](const RunPair& pair) {
        return std::abs(pair.on_one.wall - pair.on_many.wall) < kSameWallShare * pair.on_many.wall;
      })) {
    return NoFigure::kRunsByTheClock;
  }
  std::vector<double> controls;
  for (const RunPair& pair : pairs) controls.push_back(pair.on_one.cpu);
  if (deviation_of(controls) >
      kSteadyWorkShare * std::max(interval_of(controls).mean, latest.on_many.cpu))
    return NoFigure::kWorkVaries;
  return std::nullopt;
}

bool has_settled(const FindingReport& report, const std::vector<RunPair>& pairs) {
  if (pairs.size() < kLeastPairs) return false;
  double seconds = 0;
  for (const RunPair& pair : pairs) seconds += pair.on_many.wall + pair.on_one.wall;
  const auto series = series_of(report, pairs);
  return pairs.size() >= kMostPairs || seconds >= kMostSecondsOfRuns ||
         std::all_of(series.begin(), series.end() - 1, [](const std::vector<double>& percents) {
           return interval_of(percents).radius <= kSettledPoints;
         });
}

void price(FindingReport& report, const ControlRuns& runs) {
  std::optional<NoFigure> fault = runs.fault;
  if (!fault && !runs.pairs.empty()) {
    const auto series = series_of(report, runs.pairs);
    // Other code differs too: by clock speed and bandwidth, which would flatter a finding, or by
    // stalls that land there, which would be its own. So that much is in doubt.
    const double elsewhere = std::abs(interval_of(series.back()).mean);
    for (size_t index = 0; index < report.findings.size(); ++index) {
      if (report.findings[index].contention() == nullptr) continue;
      const Interval excess = interval_of(series[index]);
      // Code that is far slower on one CPU has not done the same work there.
      const MeasuredCost cost{
          std::clamp(excess.mean, 0.0, 100.0),
          excess.radius + kControlErrorPoints + elsewhere + std::max(-excess.mean, 0.0)};
      if (cost.error_percent <= std::max(kUselessErrorPoints, cost.percent / 2)) {
        report.findings[index].measured = cost;
      } else {
        fault = NoFigure::kTooUncertain;
      }
    }
    rank(report);
  }
  if (fault) report.notes.push_back({.kind = Note::Kind::kNotMeasured, .no_figure = *fault});
}

bool MeasuredCost::is_nothing() const {
  return percent <= error_percent && percent + error_percent < kNothingPercent;
}

}  // namespace amdmem::analysis
