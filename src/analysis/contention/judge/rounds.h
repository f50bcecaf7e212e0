#pragma once

#include "analysis/contention/scan/evidence.h"

// What the order of watchpoint hits says. Hits slow a thread, so their number says little.
namespace amdmem::analysis {

enum class RoundOutcome {
  kTooFewHits,
  kQuiet,       // one thread at a time
  kRareRival,   // another thread comes, but too seldom to matter
  kHandOver,    // the same bytes pass between threads now and then
  kAlternates,  // see threshold::kMissesPerRound
  kAlternatesDensely,
};
RoundOutcome judge_round(const LineRound& round);

// Of some lines' rounds.
struct RoundTally {
  uint32_t alternating = 0, dense = 0;
  double quiet = 0, hand_overs = 0;  // weighed

  [[nodiscard]] bool confirms() const;
  // A HITM proves that the line moves, so on a line that has them, hand-overs clear nothing.
  [[nodiscard]] bool clears(bool has_hitms) const;
  [[nodiscard]] double alternating_share() const;
  RoundTally& operator+=(const RoundTally& other);
};

// `near_meetings` are rounds' numbers, rising.
RoundTally tally_rounds(const LineEvidence& line, const std::vector<uint32_t>& near_meetings);

// Who used which bytes within one moment, over a line's alternating rounds. Tasks move between
// threads, so only this tells whether two threads' uses are two owners'.
struct Moments {
  // Accesses that follow another thread's write: to bytes that it wrote, and to others.
  uint64_t same_bytes = 0, other_bytes = 0;
  // Offsets that different threads used at once, one writing. Sorted.
  std::vector<std::pair<uint32_t, uint32_t>> clashes;
};
Moments moments_of(const LineEvidence& line);

}  // namespace amdmem::analysis
