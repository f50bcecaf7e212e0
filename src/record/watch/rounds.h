#pragma once

#include <map>

#include "record/sources/code_reader.h"
#include "record/tasks/scope.h"
#include "record/watch/breakpoints.h"
#include "record/watch/recent_traps.h"
#include "record/watch/suspects.h"

namespace amdmem::record {

// Sets breakpoints on the workload's threads, waits a moment, and decodes what they caught.
class Rounds {
 public:
  Rounds(const Scope& scope, CodeReader& code, RecentTraps& recent)
      : scope_(scope), code_(code), recent_(recent) {}

  // Every access to `words`, by any thread. Nothing if the line has only one thread to watch.
  std::optional<perfdata::WatchRound> watch(const WatchTarget& target, uint8_t words);
  // Only what would give the line's known users a rival, so a private line costs them no trap.
  std::optional<perfdata::WatchRound> scout(const WatchTarget& target, uint8_t words);
  perfdata::Burst follow(const HotInstruction& instruction);

  // Nanoseconds since the last call: what traps took of the thread that had most, in each round.
  uint64_t take_delay() { return std::exchange(traps_, 0) * trap_time_.value_or(0); }
  // The errno of the first refusal, or 0.
  [[nodiscard]] int refusal() const { return refusal_; }

 private:
  struct Thread {
    uint32_t tid;
    std::vector<uint64_t> addresses;
    Breakpoints* breakpoints = nullptr;
  };

  std::vector<Thread> threads_for(const WatchTarget& target, uint8_t words) const;
  perfdata::WatchRound run(const WatchTarget& target, uint8_t words, Trigger trigger,
                           std::vector<Thread> threads);
  bool aim(Breakpoints& breakpoints, Trigger trigger, std::span<const uint64_t> addresses);
  void collect(const Thread& thread, perfdata::WatchRound& round);
  void find_accesses(const perfdata::Sample& trap, Trigger trigger);
  perfdata::WatchHit decode(const perfdata::Sample& trap);

  const Scope& scope_;
  CodeReader& code_;
  RecentTraps& recent_;
  std::vector<x86::Access> accesses_;
  // By process and address, for one round: code may be replaced between two.
  std::map<std::pair<uint32_t, uint64_t>, x86::AccessPlan> plans_;
  std::map<uint32_t, Breakpoints> held_;  // by thread
  uint64_t traps_ = 0;
  std::optional<uint32_t> trap_time_;
  int refusal_ = 0;
};

}  // namespace amdmem::record
