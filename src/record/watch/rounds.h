#pragma once

#include <map>

#include "record/sources/code_reader.h"
#include "record/tasks/scope.h"
#include "record/watch/breakpoints.h"
#include "record/watch/busy_threads.h"
#include "record/watch/recent_traps.h"
#include "record/watch/round_guard.h"
#include "record/watch/suspects.h"

namespace amdmem::record {

// Sets breakpoints on the workload's threads, waits a moment, and decodes what they caught. It
// holds their debug registers only for that long.
class Rounds {
 public:
  Rounds(const Scope& scope, const ProcessTable& processes, CodeReader& code, RecentTraps& recent,
         const BusyThreads& busy);

  // Every access to `words`, by any thread. Nothing if the line has only one thread to watch.
  std::optional<perfdata::WatchRound> watch(const WatchTarget& target, uint8_t words);
  // Only what would give the line's known users a rival, so a private line costs them no trap.
  std::optional<perfdata::WatchRound> scout(const WatchTarget& target, uint8_t words);
  perfdata::Burst follow(const HotInstruction& instruction);

  // Nanoseconds since the last call: what traps took of the thread that had most, in each round.
  uint64_t take_delay() { return std::exchange(traps_, 0) * trial_.trap_time; }
  // The errno of the first refusal, or 0.
  [[nodiscard]] int refusal() const { return refusal_; }

 private:
  struct Thread {
    enum Part { kUsesTheLine, kBusy, kIdle };

    Part part;
    uint32_t tid;
    std::vector<uint64_t> addresses;
  };

  [[nodiscard]] std::vector<uint32_t> candidates_in(uint32_t pid, const WatchTarget& target) const;
  // Those that matter most come first.
  std::vector<Thread> threads_for(const WatchTarget& target, uint8_t words) const;
  perfdata::WatchRound run(const WatchTarget& target, uint8_t words, Trigger trigger,
                           std::span<const Thread> threads);
  std::vector<Breakpoints> aim_all(std::span<const Thread> threads, Trigger trigger,
                                   perfdata::WatchRound& round);
  void enable(Breakpoints& breakpoints);
  // Returns an errno, or 0.
  int aim(Breakpoints& breakpoints, Trigger trigger, std::span<const uint64_t> addresses) const;
  void note_refusal(int code);
  // Returns how many traps the thread is charged.
  size_t collect(Breakpoints& breakpoints, perfdata::WatchRound& round);
  void find_accesses(const perfdata::Sample& trap, Trigger trigger);
  perfdata::WatchHit decode(const perfdata::Sample& trap);

  const Scope& scope_;
  const ProcessTable& processes_;
  CodeReader& code_;
  RecentTraps& recent_;
  const BusyThreads& busy_;
  BreakpointTrial trial_ = try_breakpoint();
  std::optional<RoundGuard> guard_;
  std::vector<x86::Access> accesses_;
  // By process and address, for one round: code may be replaced between two.
  std::map<std::pair<uint32_t, uint64_t>, x86::AccessPlan> plans_;
  uint64_t traps_ = 0;
  int refusal_ = 0;
};

}  // namespace amdmem::record
