#include "analysis/contention/judge/concurrency.h"

#include "analysis/contention/judge/ranges.h"
#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {

void Interleaving::add(const LineEvidence& line) {
  // Ratios go by the time that samples stand for, and their doubt by how many were taken.
  uint64_t ticks = 0;
  for (const LineUser& user : line.users) ticks += user.all.count;
  if (line.visits_taken < 2) return;
  const double scale = double(line.visits_taken) / double(ticks);
  double visits = 0, reads = 0, own_pairs = 0, own_read_pairs = 0, busiest = 0;
  for (const LineUser& user : line.users) {
    const double own = scale * double(user.all.count),
                 own_reads = own - scale * double(user.writing.count);
    visits += own;
    reads += own_reads;
    own_pairs += own * own;
    own_read_pairs += own_reads * own_reads;
    busiest = std::max(busiest, own);
  }
  // That two of its samples are by different threads, and that one of them writes.
  const double chance =
      (visits * visits - own_pairs - (reads * reads - own_read_pairs)) / (visits * (visits - 1));
  // One change is why the line is looked at, and so says nothing.
  const double given = line.meetings > 0 && line.transfers() == 0 ? 1 : 0;
  for (const auto& [total, pairs] :
       {std::pair(&closest_, line.within_window), {&close_, line.within_horizon}}) {
    total->seen += std::max(scale * double(pairs.changes) - given, 0.0);
    total->by_chance += std::max(scale * double(pairs.count) - given, 0.0) * chance;
  }
  returns_ += scale * double(line.returns);
  possible_returns_ += visits - busiest;
}

bool Interleaving::has_enough_pairs() const {
  return closest_.by_chance >= threshold::kEnoughEvents;
}

Estimate Interleaving::concurrency() const {
  // On a busy line, a thread that comes back within a window was there all along.
  const Estimate by_returns = count_range(returns_).scaled(1 / std::max(possible_returns_, 1.0));
  // On a thin one, threads that use it at once follow each other as chance would have it.
  const Changes& changes = has_enough_pairs() ? closest_ : close_;
  const Estimate mixing = count_range(changes.seen).scaled(1 / std::max(changes.by_chance, 1.0));
  const auto beyond_phases = [](double share) {
    return std::max(share - threshold::kPhasesMixing, 0.0) / (1 - threshold::kPhasesMixing);
  };
  const Estimate by_mixing{beyond_phases(mixing.percent), beyond_phases(mixing.low),
                           beyond_phases(mixing.high)};
  return lesser(greater(by_returns, by_mixing), exactly(1));
}

}  // namespace amdmem::analysis
