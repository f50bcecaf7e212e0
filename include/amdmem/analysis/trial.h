#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "amdmem/analysis/finding.h"

// What a change gains, by experiment.
namespace amdmem::analysis {

enum class Measure { kWallTime, kRate, kElapsed };

// Of one run, or the geometric means of several.
struct Timing {
  double wall_seconds = 0, cpu_seconds = 0;
  double value = 0;  // of the measure; above 0
};

struct TimedPair {
  Timing before, after;
};

struct Speedup {
  double factor = 1, low = 1, high = 1;  // above 1 is better
};

enum class Outcome { kFaster, kSlower, kSame, kUnclear, kBroken };

struct Comparison {
  Outcome outcome = Outcome::kUnclear;
  std::optional<Speedup> speedup;  // none from too few pairs
  bool is_settled = false;         // more pairs would tell little more
  size_t pairs = 0;
  TimedPair typical;
};
// It may be asked after each pair.
Comparison compare_pairs(std::span<const TimedPair> pairs, Measure measure);

struct Trial {
  std::string change;
  Comparison result;
  std::string reason;  // why it is unclear or broken
  std::string patch;   // empty for a change that is no edit
  // Titles, for the user's edit, if both sides could be recorded.
  std::optional<std::vector<std::string>> removed_findings, added_findings;
};

struct TrialReport {
  Measure measure = Measure::kWallTime;
  std::vector<Trial> trials;
  std::vector<std::string> notes;
  std::string patch;  // amdmem's own edits that are worth making
};

// How to test a finding's fix.
enum class Remedy { kOwnPatch, kUsersEdit, kHugePages, kOneL3 };
Remedy remedy_for(const Finding& finding);
// Whether its accesses lie so far apart that huge pages are worth a trial.
bool may_gain_from_huge_pages(const Finding& finding);

}  // namespace amdmem::analysis
