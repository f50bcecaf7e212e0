#include "record/watch/rounds.h"

#include <cerrno>

#include "record/sources/machine_state.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

using perfdata::kWatchedWordSize;
using perfdata::WatchHit;
using perfdata::WatchRound;

constexpr uint64_t kWatchNanoseconds = 3'000'000, kBurstNanoseconds = 1'000'000;
// Bounds the descriptors and the locked memory.
constexpr size_t kMostThreadsWatched = 256;
// Up to this many threads get their debug registers back after each round. For more, opening them
// anew would cost the whole budget.
constexpr size_t kMostThreadsReopened = 16;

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

std::vector<Rounds::Thread> Rounds::threads_for(const WatchTarget& target, uint8_t words) const {
  std::vector<Thread> threads;
  for (const auto& [pid, line] : target.addresses) {
    std::vector<uint64_t> addresses;
    for (uint32_t word = 0; word < perfdata::kWordsPerWatchedLine; ++word) {
      if ((words >> word & 1) != 0) addresses.push_back(line + word * kWatchedWordSize);
    }
    for (const uint32_t tid : threads_of(pid)) {
      if (scope_.kind != Scope::Kind::kThreads ||
          std::count(scope_.ids.begin(), scope_.ids.end(), tid) != 0)
        threads.push_back({tid, addresses});
    }
  }
  // Those that use the line come last: they are kept if there are too many, and start together.
  std::stable_partition(threads.begin(), threads.end(), [&](const Thread& thread) {
    return std::count(target.tids.begin(), target.tids.end(), thread.tid) == 0;
  });
  return threads;
}

bool Rounds::aim(Breakpoints& breakpoints, Trigger trigger, std::span<const uint64_t> addresses) {
  if (!trap_time_) trap_time_ = measure_trap_time();
  const int code = breakpoints.aim(trigger, addresses);
  if (code != 0 && code != ESRCH && refusal_ == 0) refusal_ = code;
  return code == 0;
}

std::optional<WatchRound> Rounds::watch(const WatchTarget& target, uint8_t words) {
  std::vector<Thread> threads = threads_for(target, words);
  if (threads.size() < 2) return std::nullopt;
  return run(target, words, Trigger::kReadOrWrite, std::move(threads));
}

std::optional<WatchRound> Rounds::scout(const WatchTarget& target, uint8_t words) {
  std::vector<Thread> threads = threads_for(target, words);
  if (threads.size() < 2) return std::nullopt;
  if (target.tids.size() == 1)
    std::erase_if(threads, [&](const Thread& thread) { return thread.tid == target.tids[0]; });
  return run(target, words, target.is_written ? Trigger::kReadOrWrite : Trigger::kWrite,
             std::move(threads));
}

WatchRound Rounds::run(const WatchTarget& target, uint8_t words, Trigger trigger,
                       std::vector<Thread> threads) {
  WatchRound round{.pid = target.addresses[0].first,
                   .address = target.addresses[0].second,
                   .picked_by = target.picked_by,
                   .words = words,
                   .on_every_thread = threads.size() <= kMostThreadsWatched};
  if (!round.on_every_thread) threads.erase(threads.begin(), threads.end() - kMostThreadsWatched);
  std::map<uint32_t, Breakpoints> earlier = std::exchange(held_, {});
  for (Thread& thread : threads) {
    held_.insert(earlier.extract(thread.tid));
    thread.breakpoints = &held_.try_emplace(thread.tid, thread.tid).first->second;
    if (!aim(*thread.breakpoints, trigger, thread.addresses) && is_running(thread.tid, false))
      round.on_every_thread = false;
  }
  const Starvation starvation(target.has_rivals() ? target.tids : std::span<const uint32_t>());
  round.trap_time = trap_time_.value_or(0);
  round.time = monotonic_time();
  for (const Thread& thread : threads) thread.breakpoints->enable();
  // In a crowd, a thread can spend its traps before the one that this displaced is back on its CPU.
  const auto spent = std::stable_partition(threads.begin(), threads.end(), [&](const Thread& one) {
    return threads.size() <= kMostThreadsReopened || !one.breakpoints->has_trapped();
  });
  if (threads.end() - spent <= int{kMostThreadsReopened} / 4) {
    for (auto at = spent; at != threads.end(); ++at) aim(*at->breakpoints, trigger, at->addresses);
    for (auto at = spent; at != threads.end(); ++at) at->breakpoints->enable();
  }
  pause_for(kWatchNanoseconds);
  size_t most_traps = 0;
  plans_.clear();
  for (const Thread& thread : threads) thread.breakpoints->disable();
  for (const Thread& thread : threads) {
    const size_t before = round.hits.size();
    collect(thread, round);
    most_traps = std::max(most_traps, round.hits.size() - before);
  }
  traps_ += most_traps;
  round.was_starved = starvation.happened();
  if (held_.size() <= kMostThreadsReopened) held_.clear();
  std::stable_sort(round.hits.begin(), round.hits.end(),
                   [](const WatchHit& a, const WatchHit& b) { return a.delay < b.delay; });
  round.hits.resize(std::min(round.hits.size(), perfdata::kMaxHitsPerRound));
  return round;
}

void Rounds::collect(const Thread& thread, WatchRound& round) {
  uint64_t previous_word = 0;
  thread.breakpoints->take([&](const perfdata::Sample& trap) {
    recent_.add(trap, round.trap_time);
    WatchHit hit = decode(trap);
    hit.delay = std::min<uint64_t>(trap.time - round.time, UINT32_MAX);
    // One wide access traps once for each word.
    const bool is_repeat = previous_word != 0 && previous_word != trap.addr &&
                           round.hits.back().ip == hit.ip &&
                           round.hits.back().address == hit.address;
    previous_word = trap.addr;
    if (!is_repeat) round.hits.push_back(hit);
  });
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
  held_.erase(instruction.tid);
  Breakpoints breakpoints(instruction.tid);
  if (!aim(breakpoints, Trigger::kExecute, {&instruction.ip, 1})) return burst;
  breakpoints.enable();
  pause_for(kBurstNanoseconds);
  breakpoints.disable();
  breakpoints.take([&](const perfdata::Sample& trap) {
    ++traps_;
    recent_.add(trap, trap_time_.value_or(0));
    find_accesses(trap, Trigger::kExecute);
    const auto own = std::find_if(accesses_.begin(), accesses_.end(), [](const x86::Access& one) {
      return one.ip_delta == 0 && one.known;
    });
    if (own != accesses_.end()) burst.addresses.push_back(own->address);
  });
  return burst;
}

}  // namespace amdmem::record
