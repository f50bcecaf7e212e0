#include "analysis/contention/judge/rounds.h"

#include <map>

#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

struct WatchedThread {
  std::vector<double> gaps;  // between its hits
  uint32_t latest = 0, hits = 0, writes = 0;
  uint16_t cpu = 0;
  bool is_locked = false;
  uint64_t stale_bytes = 0;  // what other CPUs have written since its latest hit
};

uint64_t bytes_of(const LineHit& hit) {
  return ~uint64_t{0} >> (64 - std::clamp<int>(hit.width, 1, 64)) << hit.offset % 64;
}

// A trap takes at least as long as a thread in a tight loop shows, and on a busy core longer.
Estimate pace_of(const WatchedThread& thread, double trap_time) {
  if (thread.gaps.empty()) return {};
  // The longest gap may be an interrupt.
  const size_t count = std::max<size_t>(thread.gaps.size() - 1, 1);
  double mean = 0;
  for (size_t at = 0; at < count; ++at) mean += thread.gaps[at] / double(count);
  // A load and the store that follows it are one visit.
  const double hits_per_visit = thread.writes > 0 ? double(thread.hits) / thread.writes : 1;
  const auto pace = [&](double trap) { return 1 / std::max((mean - trap) * hits_per_visit, 1.0); };
  return {pace(trap_time), pace(trap_time), pace(trap_time * threshold::kSlowestTrap)};
}

}  // namespace

RoundReading read_round(const LineRound& round) {
  std::map<uint32_t, WatchedThread> threads;
  RoundReading reading;
  uint32_t misses = 0, writes = 0;
  for (const LineHit& hit : round.hits) {
    WatchedThread& own = threads[hit.tid];
    const uint64_t stale = std::exchange(own.stale_bytes, 0);
    misses += stale != 0;
    reading.needless_misses += stale != 0 && (stale & bytes_of(hit)) == 0;
    reading.returns += own.hits > 0;
    if (own.hits++ > 0) own.gaps.push_back(hit.delay - own.latest);
    own.latest = hit.delay;
    own.cpu = hit.cpu;
    own.is_locked = own.is_locked || hit.is_locked;
    if (!hit.writes) continue;
    ++own.writes;
    ++writes;
    for (auto& [tid, other] : threads)
      other.stale_bytes |= other.cpu != hit.cpu ? bytes_of(hit) : 0;
  }
  auto trap_time = double(round.trap_time);
  for (auto& [tid, thread] : threads) {
    std::sort(thread.gaps.begin(), thread.gaps.end());
    if (!thread.gaps.empty()) trap_time = std::min(trap_time, thread.gaps[thread.gaps.size() / 2]);
  }
  for (const auto& [tid, thread] : threads)
    reading.threads.push_back(
        {tid, thread.writes > 0, thread.is_locked, pace_of(thread, trap_time)});
  if (misses >= threshold::kMissesPerRound) {
    reading.outcome = RoundReading::Outcome::kAlternates;
  } else if (writes > 0 && round.hits.size() > threshold::kMissesPerRound && round.saw_everything) {
    reading.outcome = RoundReading::Outcome::kQuiet;
  }
  return reading;
}

}  // namespace amdmem::analysis
