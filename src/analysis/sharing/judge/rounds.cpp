#include "analysis/sharing/judge/rounds.h"

#include <bitset>
#include <map>

#include "analysis/sharing/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

// Lines are up to 256 bytes long, as pairs of the longest.
using ByteSet = std::bitset<256>;

ByteSet bytes_touched(const LineHit& hit) {
  return ~ByteSet() >> (ByteSet().size() - std::max<size_t>(hit.width, 1)) << hit.offset;
}

bool alternates(RoundOutcome outcome) { return outcome >= RoundOutcome::kAlternates; }

// The chance that a round had both sides of a meeting in view.
double coverage_of(const LineRound& round, const LineEvidence& line) {
  uint64_t covered = 0, total = 0;
  for (const AccessRow& row : line.rows) {
    const uint64_t weight = line.meetings > 0 ? row.meetings : row.counts.accesses();
    total += weight;
    if ((round.words >> row.offset / perfdata::kWatchedWordSize & 1) != 0) covered += weight;
  }
  const double share = total > 0 ? double(covered) / double(total) : 0;
  return share * share;
}

}  // namespace

RoundOutcome judge_round(const LineRound& round) {
  struct Visitor {
    uint32_t latest = 0, hits = 0;
    ByteSet written_by_others;  // since then
  };
  std::map<uint32_t, Visitor> visitors;
  uint32_t misses = 0, false_misses = 0, quick_misses = 0, dense_misses = 0;
  std::map<uint32_t, uint16_t> cpus;
  for (const LineHit& hit : round.hits) {
    Visitor& own = visitors[hit.tid];
    if (own.written_by_others.any()) {
      ++misses;
      false_misses += (own.written_by_others & bytes_touched(hit)).none();
      quick_misses += hit.delay - own.latest <= threshold::kQuickGap + round.trap_time;
      dense_misses += hit.delay - own.latest <= threshold::kDenseGap + round.trap_time;
    }
    own = {hit.delay, own.hits + 1};
    cpus[hit.tid] = hit.cpu;
    if (!hit.writes) continue;
    for (auto& [tid, other] : visitors) {
      if (cpus[tid] != hit.cpu) other.written_by_others |= bytes_touched(hit);
    }
  }
  if (dense_misses >= threshold::kMissesPerRound) return RoundOutcome::kAlternatesDensely;
  // Each of an array's many lines may be visited seldom, and yet move at every visit.
  if (std::max(quick_misses, false_misses) >= threshold::kMissesPerRound)
    return RoundOutcome::kAlternates;
  if (round.hits.size() < threshold::kHitsThatTell || !round.saw_everything)
    return RoundOutcome::kTooFewHits;
  if (misses >= threshold::kMissesPerRound) return RoundOutcome::kHandOver;
  const size_t regulars = std::count_if(visitors.begin(), visitors.end(), [](const auto& visitor) {
    return visitor.second.hits >= threshold::kMissesPerRound;
  });
  return regulars == 1 && visitors.size() > 1 && misses > 0 ? RoundOutcome::kRareRival
                                                            : RoundOutcome::kQuiet;
}

bool RoundTally::confirms() const {
  return alternating > 0 && (alternating > 1 || quiet + hand_overs < threshold::kRoundsThatClear) &&
         alternating * threshold::kQuietRoundsPerStray > quiet + hand_overs;
}

bool RoundTally::clears(bool has_hitms) const {
  return alternating <= 1 &&
         quiet + (has_hitms ? 0 : hand_overs) >=
             (alternating == 0 ? threshold::kRoundsThatClear : threshold::kQuietRoundsPerStray);
}

double RoundTally::alternating_share() const {
  return alternating > 0 ? alternating / (alternating + quiet + hand_overs) : 0;
}

RoundTally& RoundTally::operator+=(const RoundTally& other) {
  alternating += other.alternating;
  dense += other.dense;
  quiet += other.quiet;
  hand_overs += other.hand_overs;
  return *this;
}

RoundTally tally_rounds(const LineEvidence& line, const std::vector<uint32_t>& near_meetings) {
  RoundTally tally;
  for (const LineRound& round : line.rounds) {
    const RoundOutcome outcome = judge_round(round);
    tally.alternating += alternates(outcome);
    tally.dense += outcome == RoundOutcome::kAlternatesDensely;
    if (outcome == RoundOutcome::kRareRival)
      tally.quiet += threshold::kRareRivalWeight * coverage_of(round, line);
    if (outcome != RoundOutcome::kQuiet && outcome != RoundOutcome::kHandOver) continue;
    const bool is_near =
        std::binary_search(near_meetings.begin(), near_meetings.end(), round.number);
    (outcome == RoundOutcome::kQuiet ? tally.quiet : tally.hand_overs) +=
        coverage_of(round, line) * (is_near ? 1 : threshold::kFarRoundWeight);
  }
  return tally;
}

Moments moments_of(const LineEvidence& line) {
  Moments moments;
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> clashes;
  uint64_t heaviest = 0;
  for (const LineRound& round : line.rounds) {
    if (!alternates(judge_round(round))) continue;
    std::map<std::tuple<uint32_t, uint8_t, uint8_t, bool>, std::pair<const LineHit*, uint64_t>>
        uses;
    for (const LineHit& hit : round.hits) {
      ++uses.try_emplace({hit.tid, hit.offset, hit.width, hit.writes}, &hit, 0)
            .first->second.second;
    }
    for (const auto& [key, use] : uses) {
      const LineHit& own = *use.first;
      uint64_t on_same_bytes = 0;
      bool is_disturbed = false;
      for (const auto& [other_key, other_use] : uses) {
        const LineHit& other = *other_use.first;
        if (other.tid == own.tid || other.cpu == own.cpu || !other.writes) continue;
        is_disturbed = true;
        const uint64_t weight = std::min(use.second, other_use.second);
        if ((bytes_touched(own) & bytes_touched(other)).any()) on_same_bytes += weight;
        heaviest = std::max(heaviest, clashes[std::minmax(own.offset, other.offset)] += weight);
      }
      if (!is_disturbed) continue;
      on_same_bytes = std::min(on_same_bytes, use.second);
      moments.same_bytes += on_same_bytes;
      moments.other_bytes += use.second - on_same_bytes;
    }
  }
  for (const auto& [offsets, weight] : clashes) {
    if (double(weight) >= threshold::kContendedShare * double(heaviest))
      moments.clashes.push_back(offsets);
  }
  return moments;
}

}  // namespace amdmem::analysis
