#include "record/watch/rounds.h"

#include <algorithm>
#include <cerrno>

#include "record/sources/machine_state.h"
#include "record/sources/page_probe.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

using perfdata::kWatchedWordSize;
using perfdata::WatchHit;
using perfdata::WatchRound;

constexpr uint64_t kWatchNanoseconds = 3'000'000, kBurstNanoseconds = 1'000'000;
// Before Linux 6.1, opening one breakpoint can take milliseconds on a large machine.
constexpr uint64_t kMostAimingNanoseconds = 8'000'000;
// Bounds the descriptors and the locked memory.
constexpr size_t kMostThreadsWatched = 256;
// Idle threads are watched too, in case they wake, while a round has fewer threads than this.
constexpr size_t kFewThreads = 6;
constexpr size_t kCrowd = 16;

uint64_t distance_to_word(const x86::Access& access, uint64_t word) {
  const uint64_t end = access.address + std::max<uint8_t>(access.width, 1);
  if (end <= word) return word - end + 1;
  return access.address < word + kWatchedWordSize ? 0 : access.address - word;
}

// Whether a line's users were kept off the CPUs for a while, so that their absence proves little.
class Starvation {
 public:
  explicit Starvation(std::span<const uint32_t> tids) {
    constexpr size_t kMostChecked = 4;
    for (const uint32_t tid : tids.first(std::min(tids.size(), kMostChecked)))
      before_.emplace_back(tid, scheduled_time(tid));
  }

  [[nodiscard]] bool happened() const {
    return std::any_of(before_.begin(), before_.end(), [](const auto& thread) {
      const ScheduledTime was = thread.second, now = scheduled_time(thread.first);
      return now.queued > was.queued + kWatchNanoseconds / 2 ||
             (now.running != 0 && now.running == was.running && wants_a_cpu(thread.first));
    });
  }

 private:
  std::vector<std::pair<uint32_t, ScheduledTime>> before_;
};

}  // namespace

Rounds::Rounds(const Scope& scope, const ProcessTable& processes, CodeReader& code,
               RecentTraps& recent, const BusyThreads& busy)
    : scope_(scope), processes_(processes), code_(code), recent_(recent), busy_(busy) {
  if (!trial_.sees_kernel) guard_.emplace();
}

// To list thousands of threads takes a millisecond of a CPU that the workload may want.
std::vector<uint32_t> Rounds::candidates_in(uint32_t pid, const WatchTarget& target) const {
  if (processes_.thread_count(pid) <= kMostThreadsWatched) return threads_of(pid);
  std::vector<uint32_t> tids = busy_.of_process(pid);
  // Watchpoints may have found a user that samples have not.
  for (const uint32_t tid : target.tids) {
    if (target.addresses.size() == 1 && !busy_.has(tid)) tids.push_back(tid);
  }
  return tids;
}

std::vector<Rounds::Thread> Rounds::threads_for(const WatchTarget& target, uint8_t words) const {
  std::vector<Thread> threads;
  for (const auto& [pid, line] : target.addresses) {
    std::vector<uint64_t> addresses;
    for (uint32_t word = 0; word < perfdata::kWordsPerWatchedLine; ++word) {
      if ((words >> word & 1) != 0) addresses.push_back(line + word * kWatchedWordSize);
    }
    // The first register's last trap stops them all, and later hits would be of no use.
    const auto heat = [&](uint64_t address) {
      return target.heat[address % perfdata::kWatchedLineSize / kWatchedWordSize];
    };
    std::stable_sort(addresses.begin(), addresses.end(),
                     [&](uint64_t a, uint64_t b) { return heat(a) > heat(b); });
    for (const uint32_t tid : candidates_in(pid, target)) {
      if (scope_.kind == Scope::Kind::kThreads &&
          std::count(scope_.ids.begin(), scope_.ids.end(), tid) == 0)
        continue;
      const bool is_user = std::count(target.tids.begin(), target.tids.end(), tid) != 0;
      threads.push_back({is_user          ? Thread::kUsesTheLine
                         : busy_.has(tid) ? Thread::kBusy
                                          : Thread::kIdle,
                         tid, addresses});
    }
  }
  // The newest go first, since they may only seem idle.
  std::sort(threads.begin(), threads.end(), [](const Thread& a, const Thread& b) {
    return std::tie(a.part, b.tid) < std::tie(b.part, a.tid);
  });
  while (threads.size() > kFewThreads && threads.back().part == Thread::kIdle) threads.pop_back();
  return threads;
}

int Rounds::aim(Breakpoints& breakpoints, Trigger trigger,
                std::span<const uint64_t> addresses) const {
  // Silence from such breakpoints would pass for evidence.
  if (trial_.refusal == perfdata::BreakpointRefusal::kNeverTraps) return trial_.refusal;
  return breakpoints.aim(trigger, addresses);
}

void Rounds::note_refusal(int code) {
  if (code != ESRCH && refusal_ == 0) refusal_ = code;
}

std::vector<Breakpoints> Rounds::aim_all(std::span<const Thread> threads, Trigger trigger,
                                         WatchRound& round) {
  const uint64_t deadline = monotonic_time() + kMostAimingNanoseconds;
  std::vector<Breakpoints> aimed;
  round.on_every_thread = true;
  for (const Thread& thread : threads) {
    const bool matters = thread.part != Thread::kIdle || aimed.empty();
    if (aimed.size() == kMostThreadsWatched || (aimed.size() >= 2 && monotonic_time() > deadline)) {
      round.on_every_thread = round.on_every_thread && !matters;
      break;
    }
    Breakpoints breakpoints(thread.tid, trial_.sees_kernel);
    if (const int code = aim(breakpoints, trigger, thread.addresses); code == 0) {
      aimed.push_back(std::move(breakpoints));
    } else if (matters && is_running(thread.tid, false)) {
      round.on_every_thread = false;
      note_refusal(code);
      if (monotonic_time() > deadline) break;
    }
  }
  return aimed;
}

void Rounds::enable(Breakpoints& breakpoints) {
  if (guard_) guard_->add(breakpoints.leader());
  breakpoints.enable();
}

std::optional<WatchRound> Rounds::watch(const WatchTarget& target, uint8_t words) {
  std::vector<Thread> threads = threads_for(target, words);
  if (threads.size() < 2) return std::nullopt;
  return run(target, words, Trigger::kReadOrWrite, threads);
}

std::optional<WatchRound> Rounds::scout(const WatchTarget& target, uint8_t words) {
  std::vector<Thread> threads = threads_for(target, words);
  if (threads.size() < 2) return std::nullopt;
  if (target.tids.size() == 1)
    std::erase_if(threads, [&](const Thread& thread) { return thread.tid == target.tids[0]; });
  return run(target, words, target.is_written ? Trigger::kReadOrWrite : Trigger::kWrite, threads);
}

WatchRound Rounds::run(const WatchTarget& target, uint8_t words, Trigger trigger,
                       std::span<const Thread> threads) {
  WatchRound round{.pid = target.addresses[0].first,
                   .address = target.addresses[0].second,
                   .picked_by = target.picked_by,
                   .words = words,
                   .trap_time = trial_.trap_time};
  std::vector<Breakpoints> aimed = aim_all(threads, trigger, round);
  const Starvation starvation(target.has_rivals() ? target.tids : std::span<const uint32_t>());
  round.time = monotonic_time();
  // The line's users come last, so that they start together.
  for (auto at = aimed.rbegin(); at != aimed.rend(); ++at) enable(*at);
  // In a crowd, a thread can spend its traps before the one that this displaced is back on its CPU.
  std::vector<Breakpoints*> spent;
  for (Breakpoints& one : aimed) {
    if (aimed.size() > kCrowd && one.has_trapped()) spent.push_back(&one);
  }
  if (spent.size() <= kCrowd / 4) {
    for (Breakpoints* one : spent) one->renew();
    for (Breakpoints* one : spent) enable(*one);
  }
  if (!aimed.empty()) pause_for(kWatchNanoseconds);
  for (Breakpoints& one : aimed) one.disable();
  if (guard_) guard_->clear();
  size_t most_traps = 0;
  plans_.clear();
  for (Breakpoints& one : aimed) most_traps = std::max(most_traps, collect(one, round));
  traps_ += most_traps;
  round.was_starved = starvation.happened();
  std::stable_sort(round.hits.begin(), round.hits.end(),
                   [](const WatchHit& a, const WatchHit& b) { return a.delay < b.delay; });
  round.hits.resize(std::min(round.hits.size(), perfdata::kMaxHitsPerRound));
  return round;
}

size_t Rounds::collect(Breakpoints& breakpoints, WatchRound& round) {
  const size_t hits_before = round.hits.size();
  size_t kernel_traps = 0;
  uint64_t previous_word = 0;
  breakpoints.take([&](const perfdata::Sample& trap, bool is_unbroken) {
    recent_.add(trap, round.trap_time);
    const bool in_kernel = trap.cpumode() != PERF_RECORD_MISC_USER;
    kernel_traps += in_kernel;
    if (in_kernel || !is_unbroken) return;
    WatchHit hit = decode(trap);
    hit.delay = std::min<uint64_t>(trap.time - round.time, UINT32_MAX);
    // One wide access traps once for each word.
    const bool is_repeat = previous_word != 0 && previous_word != trap.addr &&
                           round.hits.back().ip == hit.ip &&
                           round.hits.back().address == hit.address;
    previous_word = trap.addr;
    if (!is_repeat) round.hits.push_back(hit);
  });
  breakpoints.release();
  const size_t hits = round.hits.size() - hits_before;
  // The kernel's traps have then used up the registers before the thread's own could be seen.
  constexpr size_t kManyKernelTraps = 12;
  if (kernel_traps > std::max(hits, kManyKernelTraps)) round.on_every_thread = false;
  return hits + kernel_traps;
}

// An execution breakpoint traps before its instruction, and a watchpoint after.
void Rounds::find_accesses(const perfdata::Sample& trap, Trigger trigger) {
  accesses_.clear();
  const std::optional<x86::MachineState> state = machine_state_of(trap);
  if (!state) return;
  const CodePoint point{trap.pid, trap.ip, trap.time};
  if (trigger == Trigger::kExecute) {
    if (const x86::AccessPlan* plan = code_.plan_at(point)) plan->resolve(*state, accesses_);
    return;
  }
  const auto [known, is_new] = plans_.try_emplace({trap.pid, trap.ip});
  if (const auto function = is_new ? code_.function_at(point) : std::nullopt)
    known->second = function->code->plan_after_access(function->offset);
  known->second.resolve(*state, accesses_);
}

WatchHit Rounds::decode(const perfdata::Sample& trap) {
  // A `rep` has moved on to a later element by the time that it traps.
  constexpr uint64_t kUnknownDistance = 1, kFurthest = 512;
  WatchHit hit{.ip = trap.ip,
               .address = trap.addr,
               .pid = trap.pid,
               .tid = trap.tid,
               .cpu = static_cast<uint16_t>(trap.cpu),
               .width = kWatchedWordSize};
  find_accesses(trap, Trigger::kReadOrWrite);
  uint64_t nearest = kFurthest;
  for (const x86::Access& access : accesses_) {
    const uint64_t distance = access.known ? distance_to_word(access, trap.addr) : kUnknownDistance;
    if (!access.blamed || distance >= nearest) continue;
    nearest = distance;
    hit.ip = trap.ip + access.ip_delta;
    hit.address = distance == 0 ? access.address : trap.addr;
    hit.width = access.width;
    hit.flags = access_flags(access) | (distance == 0 ? 0 : WatchHit::kOnlyWordKnown);
  }
  return hit;
}

perfdata::Burst Rounds::follow(const HotInstruction& instruction) {
  perfdata::Burst burst{instruction.pid, instruction.tid, monotonic_time(), instruction.ip};
  Breakpoints breakpoints(instruction.tid, false);
  if (const int code = aim(breakpoints, Trigger::kExecute, {&instruction.ip, 1})) {
    note_refusal(code);
    return burst;
  }
  breakpoints.enable();
  pause_for(kBurstNanoseconds);
  breakpoints.disable();
  breakpoints.take([&](const perfdata::Sample& trap, bool /*is_unbroken*/) {
    ++traps_;
    recent_.add(trap, trial_.trap_time);
    find_accesses(trap, Trigger::kExecute);
    const auto own = std::find_if(accesses_.begin(), accesses_.end(), [](const x86::Access& one) {
      return one.ip_delta == 0 && one.known;
    });
    if (own != accesses_.end()) burst.addresses.push_back(own->address);
  });
  if (!burst.addresses.empty())
    burst.is_on_huge_page = is_on_huge_page(burst.pid, burst.addresses.back());
  return burst;
}

}  // namespace amdmem::record
