#include "analysis/contention/judge/rounds.h"

#include <bitset>
#include <map>
#include <set>

#include "analysis/contention/judge/thresholds.h"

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

// Accesses that follow another thread's write to the line.
struct Misses {
  uint32_t all = 0, on_other_bytes = 0, quick = 0, frequent = 0, dense = 0;
  std::set<uint32_t> tids;                  // that had any
  size_t threads = 0, regular_threads = 0;  // the latter have hits enough to alternate
};

Misses misses_in(const LineRound& round) {
  struct Visitor {
    uint32_t latest = 0, hits = 0;
    uint16_t cpu = 0;
    ByteSet written_by_others;  // since its latest hit
  };
  std::map<uint32_t, Visitor> visitors;
  Misses misses;
  for (const LineHit& hit : round.hits) {
    Visitor& own = visitors[hit.tid];
    if (own.written_by_others.any()) {
      ++misses.all;
      misses.tids.insert(hit.tid);
      misses.on_other_bytes += (own.written_by_others & bytes_touched(hit)).none();
      misses.quick += hit.delay - own.latest <= threshold::kQuickGap + round.trap_time;
      misses.frequent += hit.delay - own.latest <= threshold::kFrequentGap + round.trap_time;
      misses.dense += hit.delay - own.latest <= threshold::kDenseGap + round.trap_time;
    }
    own = {hit.delay, own.hits + 1, hit.cpu};
    misses.regular_threads += own.hits == threshold::kMissesPerRound;
    if (!hit.writes) continue;
    for (auto& [tid, other] : visitors) {
      if (other.cpu != hit.cpu) other.written_by_others |= bytes_touched(hit);
    }
  }
  misses.threads = visitors.size();
  return misses;
}

// Traps slow a busy owner a thousandfold, so that a seldom reader seems to keep pace with it. But a
// reader whose misses mattered would have samples on the line.
bool has_only_a_seldom_reader(const Misses& misses, const LineEvidence& line) {
  if (misses.tids.size() != 1 || misses.frequent >= threshold::kMissesPerRound) return false;
  uint64_t own = 1;
  for (const AccessRow& row : line.rows)
    own += misses.tids.contains(row.tid) ? row.counts.accesses() : 0;
  return own * threshold::kOwnerSamplesPerReaderSample < line.counts.accesses();
}

RoundOutcome outcome_of(const LineRound& round, const Misses& misses) {
  if (misses.dense >= threshold::kMissesPerRound) return RoundOutcome::kAlternatesDensely;
  // Each of an array's many lines may be visited seldom, and yet move at every visit.
  if (std::max(misses.quick, misses.on_other_bytes) >= threshold::kMissesPerRound)
    return RoundOutcome::kAlternates;
  if (round.hits.size() < threshold::kHitsThatTell || !round.saw_everything)
    return RoundOutcome::kTooFewHits;
  if (misses.all >= threshold::kMissesPerRound) return RoundOutcome::kHandOver;
  return misses.regular_threads == 1 && misses.threads > 1 && misses.all > 0
             ? RoundOutcome::kRareRival
             : RoundOutcome::kQuiet;
}

}  // namespace

RoundOutcome judge_round(const LineRound& round) { return outcome_of(round, misses_in(round)); }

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
    const Misses misses = misses_in(round);
    RoundOutcome outcome = outcome_of(round, misses);
    if (outcome == RoundOutcome::kAlternates && has_only_a_seldom_reader(misses, line))
      outcome = RoundOutcome::kRareRival;
    tally.alternating += alternates(outcome);
    tally.dense += outcome == RoundOutcome::kAlternatesDensely;
    if (outcome == RoundOutcome::kRareRival && !round.was_starved)
      tally.quiet += threshold::kRareRivalWeight * coverage_of(round, line);
    if (outcome != RoundOutcome::kQuiet && outcome != RoundOutcome::kHandOver) continue;
    const bool is_near =
        std::binary_search(near_meetings.begin(), near_meetings.end(), round.number);
    (outcome == RoundOutcome::kQuiet ? tally.quiet : tally.hand_overs) +=
        coverage_of(round, line) * (is_near && !round.was_starved ? 1 : threshold::kFarRoundWeight);
  }
  return tally;
}

Moments moments_of(const LineEvidence& line) {
  Moments moments;
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> clashes;
  uint64_t heaviest = 0;
  for (const LineRound& round : line.rounds) {
    const Misses misses = misses_in(round);
    if (!alternates(outcome_of(round, misses))) continue;
    // A task that moves to another thread in mid-round has one miss on its own bytes.
    moments.same_bytes += std::max(misses.all - misses.on_other_bytes, 1U) - 1;
    moments.other_bytes += misses.on_other_bytes;
    std::map<std::tuple<uint32_t, uint8_t, bool>, uint64_t> uses;
    for (const LineHit& hit : round.hits) ++uses[{hit.tid, hit.offset, hit.writes}];
    for (const auto& [own, count] : uses) {
      for (const auto& [other, other_count] : uses) {
        if (std::get<0>(own) == std::get<0>(other) || !std::get<2>(other)) continue;
        uint64_t& weight = clashes[std::minmax(std::get<1>(own), std::get<1>(other))];
        heaviest = std::max(heaviest, weight += std::min(count, other_count));
      }
    }
  }
  for (const auto& [offsets, weight] : clashes) {
    if (double(weight) >= threshold::kContendedShare * double(heaviest))
      moments.clashes.push_back(offsets);
  }
  return moments;
}

}  // namespace amdmem::analysis
