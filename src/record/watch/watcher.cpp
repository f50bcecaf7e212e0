#include "record/watch/watcher.h"

#include <cerrno>

#include "record/tasks/signal_watch.h"
#include "record/watch/rounds.h"

namespace amdmem::record {
namespace {

// The workload may be delayed by this share of its time, and this much at the start, so that a
// short run gets its rounds too. In nanoseconds.
constexpr double kBudgetShare = 0.0015, kOpeningBudget = 11e6;
// A step that takes longer has read a large binary's symbols. That happens once, and must not cost
// the rest of the run its rounds.
constexpr double kMostChargedStep = 10e6;
// Kept for a suspect that is new, so that sharing which starts late is watched as it starts.
constexpr double kReserve = 4e6;
// Threads that share a CPU, as at a program's start, stay so for a while. Rounds wait that out.
constexpr uint64_t kPauseAfterStarving = 30'000'000;
// Only random picks can say how many lines are like a thin one that threads fight over. Otherwise a
// large array's lines, each of them new, would take every round.
constexpr int kPicksPerThinLine = 3;

bool threads_interleave(const std::vector<perfdata::WatchHit>& hits) {
  constexpr size_t kLeastChanges = 10;
  size_t changes = 0;
  for (size_t at = 1; at < hits.size(); ++at) changes += hits[at].tid != hits[at - 1].tid;
  return changes >= kLeastChanges;
}

class BudgetedWatcher : public Watcher {
 public:
  BudgetedWatcher(const Scope& scope, const ProcessTable& processes, CodeReader& code, Write write)
      : Watcher(processes),
        rounds_(scope, processes, code, traps, busy_threads),
        write_(std::move(write)) {}

  void watch_until(uint64_t deadline) override {
    constexpr Step kSteps[] = {&BudgetedWatcher::confirm, &BudgetedWatcher::explore,
                               &BudgetedWatcher::confirm, &BudgetedWatcher::follow};
    begin_pass();
    // One pass at a time spreads the rounds over the run.
    for (size_t count = 0; count < std::size(kSteps) && may_step() && monotonic_time() < deadline;
         ++count)
      take(kSteps[next_step_++ % std::size(kSteps)]);
  }

  void follow_once() override {
    begin_pass();
    if (may_step()) take(&BudgetedWatcher::follow);
  }

 private:
  using Step = bool (BudgetedWatcher::*)();

  void begin_pass() {
    const uint64_t now = monotonic_time();
    suspects.end_batch(now);
    budget_ = std::min(budget_ + kBudgetShare * double(now - std::exchange(paid_until_, now)),
                       kOpeningBudget);
  }

  [[nodiscard]] bool may_step() const {
    return budget_ > 0 && !has_given_up_ && paid_until_ >= paused_until_;
  }

  void take(Step step) {
    const uint64_t start = own_cpu_time();
    has_succeeded_ = (this->*step)() || has_succeeded_;
    // amdmem's own time takes one CPU, of the two or more that rivals run on.
    budget_ -= std::min(double(own_cpu_time() - start), kMostChargedStep) / 2 +
               double(rounds_.take_delay());
    if (rounds_.refusal() != 0 && !std::exchange(has_logged_refusal_, true)) log_refusal();
  }

  // Each of these returns whether a breakpoint trapped.
  bool confirm() {
    if (picks_owed_ > 0) return explore();
    std::optional<WatchTarget> target = suspects.most_suspect_line(budget_ < kReserve);
    return target ? watch(*target, suspects.next_words(*target)) : explore();
  }

  bool explore() {
    if (budget_ < kReserve && picks_owed_ == 0) return false;
    picks_owed_ = std::max(picks_owed_ - 1, 0);
    std::optional<WatchTarget> target = suspects.random_line();
    if (!target) return false;
    const uint8_t words = suspects.next_words(*target);
    if (!target->has_rivals()) {
      const std::optional<perfdata::WatchRound> round = rounds_.scout(*target, words);
      if (!round) return false;
      if (round->hits.empty()) {
        if (round->on_every_thread) write_(*round);
        return false;
      }
      suspects.learn(*target, round->hits);
    }
    return watch(*target, words);
  }

  bool watch(WatchTarget& target, uint8_t words) {
    const std::optional<perfdata::WatchRound> round = rounds_.watch(target, words);
    if (!round) return false;
    suspects.learn(target, round->hits);
    if (threads_interleave(round->hits)) {
      suspects.note_fight(target, round->time);
      if (target.is_thin && target.picked_by == 0) picks_owed_ = kPicksPerThinLine;
    }
    if (round->was_starved) paused_until_ = round->time + kPauseAfterStarving;
    if (round->on_every_thread || !round->hits.empty()) write_(*round);
    return !round->hits.empty();
  }

  bool follow() {
    // Bursts are few, and some are what finds a suspect.
    if (budget_ < kReserve / 2) return false;
    const std::optional<HotInstruction> instruction = suspects.random_instruction();
    if (!instruction) return false;
    const perfdata::Burst burst = rounds_.follow(*instruction);
    suspects.learn(burst);
    if (!burst.addresses.empty()) write_(burst);
    return !burst.addresses.empty();
  }

  void log_refusal() {
    const int code = rounds_.refusal();
    // A shortage may spare other threads, or pass; any other refusal is the system's.
    has_given_up_ = code != ENOSPC && code != EMFILE &&
                    code != perfdata::BreakpointRefusal::kNoLockedMemory && !has_succeeded_;
    write_(perfdata::BreakpointRefusal{static_cast<uint32_t>(code)});
  }

  Rounds rounds_;
  Write write_;
  double budget_ = kOpeningBudget;
  uint64_t paid_until_ = 0, paused_until_ = 0;
  size_t next_step_ = 0;
  int picks_owed_ = 0;
  bool has_succeeded_ = false, has_logged_refusal_ = false, has_given_up_ = false;
};

}  // namespace

std::unique_ptr<Watcher> make_watcher(const Scope& scope, const ProcessTable& processes,
                                      CodeReader& code, Watcher::Write write) {
  return std::make_unique<BudgetedWatcher>(scope, processes, code, std::move(write));
}

}  // namespace amdmem::record
