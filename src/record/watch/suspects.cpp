#include "record/watch/suspects.h"

#include <sys/mman.h>

#include <bit>
#include <cmath>

#include "record/watch/breakpoints.h"

namespace amdmem::record {
namespace {

using perfdata::kWatchedLineSize;
using perfdata::kWordsPerWatchedLine;

// Enough to see a line that has 0.3% of the samples.
constexpr size_t kTouchesKept = 2048, kSamplesKeptPerBatch = 512;
constexpr uint64_t kTouchLifetime = 300'000'000;
constexpr size_t kMostRemembered = 1 << 16;
// A line is thin below this share of the touches.
constexpr double kThinLineShare = 0.05;
// An instruction is hot from this share of the samples.
constexpr double kHotInstructionShare = 0.01;
// Enough runs of addresses to show a stride, where its loop turns back, and which lines it uses.
constexpr uint32_t kBurstsPerInstruction = 8;
// The registers of a timer tick, in the kernel's order, have the stack pointer here.
constexpr size_t kStackPointerIndex = 7;

size_t word_of(uint64_t address) { return address % kWatchedLineSize / perfdata::kWatchedWordSize; }

bool is_in_own_frame(const perfdata::Sample& sample, uint64_t address) {
  constexpr uint64_t kRedZone = 128, kFrameBytes = 4096;
  const Words& registers = sample.user_registers.values;
  return registers.size() > kStackPointerIndex &&
         address + kRedZone - registers[kStackPointerIndex] < kFrameBytes;
}

template <class Item>
void add_once(std::vector<Item>& items, const Item& item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
}

}  // namespace

LineKey Suspects::key_of(uint32_t pid, uint64_t address) const {
  const uint64_t line = address / kWatchedLineSize * kWatchedLineSize;
  const ProcessTable::Mapping* mapping = processes_.mapping_at(pid, address);
  if (mapping == nullptr || (mapping->origin->flags & MAP_SHARED) == 0) return {pid, line};
  const perfdata::MmapRecord& map = *mapping->origin;
  return {perfdata::file_identity(map.major, map.minor, map.inode),
          line - map.start + map.page_offset};
}

void Suspects::keep(const perfdata::Event& event, const perfdata::Sample& sample) {
  if (sample.cpumode() != PERF_RECORD_MISC_USER) return;
  perfdata::Access own = own_access(event, sample);
  if (own.address == 0) {
    const auto known = instructions_.find({sample.tid, own.ip});
    if (known != instructions_.end() && !known->second.addresses.empty())
      own.address = known->second.addresses[chance_() % known->second.addresses.size()];
  }
  add(sample, own, true);
  for_each_neighbour(event, sample,
                     [&](const perfdata::Access& near) { add(sample, near, false); });
}

void Suspects::add(const perfdata::Sample& sample, const perfdata::Access& access, bool sampled) {
  if (access.flags == 0 || is_in_own_frame(sample, access.address)) return;
  const Touch touch{access.address != 0 ? key_of(sample.pid, access.address) : LineKey{},
                    sample.time,
                    sample.ip,
                    access.address,
                    sample.pid,
                    sample.tid,
                    (access.flags & (perfdata::kAccessStore | perfdata::kAccessLocked)) != 0,
                    sampled};
  is_sorted_ = false;
  if (touches_.size() < kTouchesKept) return touches_.push_back(touch);
  touches_[chance_() % kTouchesKept] = touch;
}

void Suspects::end_batch(uint64_t now) {
  now_ = now;
  stride_ = std::exchange(offered_, 0) / kSamplesKeptPerBatch + 1;
  std::erase_if(touches_, [&](const Touch& touch) { return touch.time + kTouchLifetime < now; });
  if (lines_.size() > kMostRemembered) lines_.clear();
  if (instructions_.size() > kMostRemembered) instructions_.clear();
  if (bursts_by_address_.size() > kMostRemembered) bursts_by_address_.clear();
}

std::span<const Suspects::Touch> Suspects::recent_touches() {
  if (!std::exchange(is_sorted_, true)) {
    std::sort(touches_.begin(), touches_.end(),
              [](const Touch& a, const Touch& b) { return a.line < b.line; });
  }
  return {std::partition_point(touches_.begin(), touches_.end(),
                               [](const Touch& touch) { return touch.address == 0; }),
          touches_.end()};
}

WatchTarget Suspects::describe(std::span<const Touch> touches) const {
  WatchTarget target{touches.front().line};
  for (const Touch& touch : touches) {
    add_once(target.addresses, {touch.pid, touch.address / kWatchedLineSize * kWatchedLineSize});
    add_once(target.tids, touch.tid);
    target.is_written = target.is_written || touch.writes;
    ++target.heat[word_of(touch.address)];
  }
  target.is_thin = double(touches.size()) < kThinLineShare * double(touches_.size());
  return target;
}

std::optional<WatchTarget> Suspects::most_suspect_line(bool only_if_new) {
  constexpr uint32_t kRoundsWhileNew = 6;
  // A line that has had its share waits for those that have not, and for random picks.
  constexpr double kLeastUrgency = 0.5;
  std::span<const Touch> best;
  double best_urgency = kLeastUrgency;
  for (std::span<const Touch> rest = recent_touches(); !rest.empty();) {
    size_t count = 0;
    bool is_written = false, has_several_threads = false;
    for (; count < rest.size() && rest[count].line == rest[0].line; ++count) {
      is_written = is_written || rest[count].writes;
      has_several_threads = has_several_threads || rest[count].tid != rest[0].tid;
    }
    const auto known = count > 1 ? lines_.find(rest[0].line) : lines_.end();
    const LineHistory history = known != lines_.end() ? known->second : LineHistory{};
    const double urgency = std::sqrt(count) / (1 + history.rounds);
    if (((is_written && has_several_threads) || history.had_rivals) && urgency > best_urgency &&
        history.rests_until <= now_ && !(only_if_new && history.rounds >= kRoundsWhileNew)) {
      best = rest.first(count);
      best_urgency = urgency;
    }
    rest = rest.subspan(count);
  }
  return best.empty() ? std::nullopt : std::optional(describe(best));
}

std::optional<WatchTarget> Suspects::random_line() {
  const std::span<const Touch> touches = recent_touches();
  // So few are a program's start, or strays.
  constexpr int kLeastSamples = 8;
  if (std::count_if(touches.begin(), touches.end(), [](const Touch& one) { return one.sampled; }) <
          kLeastSamples &&
      touches.size() < kTouchesKept / 16)
    return std::nullopt;
  const Touch& pick = touches[chance_() % touches.size()];
  if (const auto known = lines_.find(pick.line);
      known != lines_.end() && known->second.rests_until > now_)
    return std::nullopt;
  const auto [first, last] =
      std::equal_range(touches.begin(), touches.end(), pick,
                       [](const Touch& a, const Touch& b) { return a.line < b.line; });
  WatchTarget target = describe({first, last});
  target.picked_by = pick.ip;
  return target;
}

std::optional<HotInstruction> Suspects::random_instruction() {
  constexpr int kTries = 8;
  for (int attempt = 0; attempt < kTries && !touches_.empty(); ++attempt) {
    const Touch& pick = touches_[chance_() % touches_.size()];
    if (!pick.sampled) continue;
    size_t samples = 0, own_samples = 0;
    bool moves = false, is_hidden = false;
    for (const Touch& touch : touches_) {
      samples += touch.sampled;
      if (touch.ip != pick.ip || !touch.sampled) continue;
      ++own_samples;
      is_hidden = is_hidden || touch.address == 0;
      moves = moves || (touch.tid == pick.tid && touch.line != pick.line);
    }
    if (double(own_samples) < kHotInstructionShare * double(samples) || !(moves || is_hidden))
      continue;
    uint32_t& bursts =
        is_hidden ? instructions_[{pick.tid, pick.ip}].bursts : bursts_by_address_[pick.ip];
    if (bursts >= kBurstsPerInstruction) continue;
    ++bursts;
    return HotInstruction{pick.pid, pick.tid, pick.ip};
  }
  return std::nullopt;
}

uint8_t Suspects::next_words(const WatchTarget& target) {
  LineHistory& history = lines_[target.key];
  // Only a hit shows a store that is too cheap to be sampled, which may matter as much as any.
  WordHeat heat = target.heat;
  const uint32_t hottest = *std::max_element(heat.begin(), heat.end());
  for (size_t word = 0; word < heat.size(); ++word) {
    if (heat[word] == 0 && (history.hit_words >> word & 1) != 0) heat[word] = hottest;
  }
  // The last register goes round the line.
  uint8_t words = 0;
  while (std::popcount(words) + 1 < int{kDebugRegisters} && heat != WordHeat{}) {
    const size_t word = std::discrete_distribution<size_t>(heat.begin(), heat.end())(chance_);
    words |= 1U << word;
    heat[word] = 0;
  }
  while (std::popcount(words) < int{kDebugRegisters})
    words |= 1U << history.cursor++ % kWordsPerWatchedLine;
  return words;
}

void Suspects::learn(WatchTarget& target, std::span<const perfdata::WatchHit> hits) {
  LineHistory& history = lines_[target.key];
  for (const perfdata::WatchHit& hit : hits) {
    add_once(target.tids, hit.tid);
    target.is_written = target.is_written || (hit.flags & perfdata::kAccessStore) != 0;
    history.hit_words |= 1U << word_of(hit.address);
  }
  history.rounds += target.has_rivals() || history.had_rivals;
  history.had_rivals = history.had_rivals || target.has_rivals();
}

void Suspects::note_fight(const WatchTarget& target, uint64_t time) {
  // Enough for the last register to go round the line, and to show which fields are used together.
  constexpr uint32_t kFightsThatSettle = 10;
  constexpr uint64_t kRest = 2'000'000'000;
  LineHistory& history = lines_[target.key];
  if (++history.fights >= kFightsThatSettle) history.rests_until = time + kRest;
}

void Suspects::learn(const perfdata::Burst& burst) {
  if (burst.addresses.empty()) return;
  instructions_[{burst.tid, burst.ip}].addresses = burst.addresses;
  for (Touch& touch : touches_) {
    if (touch.address != 0 || touch.ip != burst.ip || touch.tid != burst.tid) continue;
    touch.address = burst.addresses[chance_() % burst.addresses.size()];
    touch.line = key_of(touch.pid, touch.address);
    is_sorted_ = false;
  }
}

}  // namespace amdmem::record
