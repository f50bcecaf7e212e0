#pragma once

#include "amdmem/analysis/finding.h"
#include "analysis/contention/scan/evidence.h"

// What one round of watchpoint hits says of its line, at its moment.
namespace amdmem::analysis {

struct RoundReading {
  struct Thread {
    uint32_t tid = 0;
    bool writes = false;
    bool is_locked = false;  // so that it waits for the line where samples see it
    Estimate pace;           // visits a nanosecond, were it not trapped; 0 if it came once
  };
  enum class Outcome {
    kSaysNothing,  // it saw too little, or only reads, which may be the start of a longer burst
    kQuiet,        // one thread at a time
    kAlternates,   // threads keep taking the line from each other
  };

  Outcome outcome = Outcome::kSaysNothing;
  std::vector<Thread> threads;
  // Hits of a thread that had been there before; and those that found only other bytes changed.
  uint32_t returns = 0, needless_misses = 0;

  [[nodiscard]] bool alternates() const { return outcome == Outcome::kAlternates; }
};

RoundReading read_round(const LineRound& round);

}  // namespace amdmem::analysis
