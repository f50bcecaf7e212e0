#include "analysis/account/loop_rows.h"
#include "analysis/loops/thresholds.h"

namespace amdmem::analysis {
namespace {

using Motion = x86::LoopAccess::Motion;
using Siblings = std::vector<x86::LoopAccess::Sibling>;

// Copies that move as the busiest access does.
std::vector<const HotAccess*> beside_lead(const LoopRow& row) {
  std::vector<const HotAccess*> copies;
  for (const HotAccess* access : row.accesses) {
    const x86::LoopAccess* lead = row.loop();
    if (access == &row.lead() ||
        (lead != nullptr && access->loop && access->loop->loop != 0 &&
         access->loop->loop == lead->loop && access->loop->stride == lead->stride))
      copies.push_back(access);
  }
  return copies;
}

// The distance between two instructions' addresses, if it is the same in the ticks that saw both.
uint64_t distance_between(const SampledInstruction& a, const SampledInstruction& b) {
  constexpr size_t kLeastTicks = 3, kEnoughTicks = 16;
  std::map<uint64_t, size_t> counts;
  size_t ticks = 0;
  for (auto one = a.seen.begin(), other = b.seen.begin();
       one != a.seen.end() && other != b.seen.end() && ticks < kEnoughTicks;) {
    if (one->tick == other->tick) {
      ++counts[magnitude(int64_t(one->address - other->address))];
      ++ticks;
    }
    ++(one->tick <= other->tick ? one : other);
  }
  return counts.size() == 1 && ticks >= kLeastTicks ? counts.begin()->first : 0;
}

// Of the unrolled copies of a walk whose stride only the registers know.
uint64_t least_distance(std::span<const HotAccess* const> copies, uint32_t line_size) {
  constexpr size_t kMostCompared = 16;
  uint64_t least = 0;
  copies = copies.first(std::min(copies.size(), kMostCompared));
  for (size_t one = 0; one < copies.size(); ++one) {
    for (size_t other = 0; other < one; ++other) {
      const uint64_t distance = distance_between(*copies[one]->sampled, *copies[other]->sampled);
      if (distance >= line_size && (least == 0 || distance < least)) least = distance;
    }
  }
  return least;
}

// Arrays at fixed addresses lie at a constant distance too, but further than one pass goes.
Siblings siblings_within(const x86::LoopAccess& loop, uint64_t stride) {
  Siblings near = loop.siblings;
  std::erase_if(near, [&](const auto& one) { return magnitude(one.distance) >= stride; });
  return near;
}

// How many pointers or indices one pass of an unrolled loop reads from its array of them.
uint64_t pointers_in_a_pass(const LoopRow& row) {
  const auto load =
      row.loop() != nullptr && row.loop()->motion == Motion::kIrregular
          ? row.function->follow(std::max(row.loop()->pointer_load, row.loop()->index_load))
          : std::nullopt;
  if (!load || load->stride.value_or(0) == 0) return 1;
  const uint64_t stride = magnitude(*load->stride);
  const uint64_t size = std::min<uint64_t>(load->siblings.front().size, sizeof(uint64_t));
  return std::max<uint64_t>(
      stride / UsedBytes(stride, siblings_within(*load, stride), size).period(), 1);
}

void find_used_bytes(const LoopRow& row, uint64_t stride, uint32_t line_size, Walk& walk) {
  constexpr uint64_t kMostCopies = 32;
  const HotAccess& lead = row.lead();
  const Siblings siblings = lead.loop ? siblings_within(*lead.loop, stride)
                                      : Siblings{{0, 0, uint16_t(std::max(lead.width, 1U))}};
  uint64_t element_size = 0;
  for (const Enclosing& around : lead.data.structs) {
    if (element_size == 0 && around.layout->size > 0 && stride % around.layout->size == 0)
      element_size = around.layout->size;
  }
  walk.used.emplace(stride, siblings, element_size);
  if (walk.used->period() == stride && element_size != stride) {
    const uint64_t distance = least_distance(beside_lead(row), line_size);
    const bool divides =
        distance != 0 && stride % distance == 0 && stride / distance <= kMostCopies;
    const uint64_t copies = divides ? stride / distance : pointers_in_a_pass(row);
    if (copies > 1 && stride % copies == 0)
      walk.used.emplace(stride / copies, siblings, element_size);
  }
  walk.copies = stride / walk.used->period();
  if (walk.steps) walk.trips = walk.steps->strides_to_return * walk.copies;
  // Unless the loop around goes on where this one ends.
  if (walk.trips == 0 && lead.loop && lead.loop->motion == Motion::kStepped &&
      lead.loop->outer_stride && magnitude(*lead.loop->outer_stride) < stride)
    walk.trips = lead.loop->passes * walk.copies;
}

// A short walk may be unrolled whole, which leaves many accesses at even distances and no loop.
bool find_unrolled_walk(const LoopRow& row, uint32_t line_size, Walk& walk) {
  if (row.loop() == nullptr) return false;
  std::set<int64_t> distances;
  for (const auto& sibling : row.loop()->siblings) distances.insert(sibling.distance);
  std::map<uint64_t, uint64_t> gaps{{0, 0}};
  for (auto at = distances.begin(); std::next(at) != distances.end(); ++at)
    ++gaps[uint64_t(*std::next(at)) - uint64_t(*at)];
  const auto [gap, count] = *std::max_element(
      gaps.begin(), gaps.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  if (gap < 2 * line_size || count < loop_threshold::kLeastUnrolledSteps ||
      count * 4 < distances.size() * 3)
    return false;
  walk.used.emplace(gap, Siblings{{0, 0, uint16_t(row.lead().width)}});
  walk.copies = walk.trips = count + 1;
  return true;
}

// Of a scattered access: those on its line, in its loop, that each have an address of their own.
uint64_t scattered_copies(const LoopRow& row) {
  std::set<uint64_t> streams;
  for (const HotAccess* access : beside_lead(row)) {
    if (access->loop && access->frame.source.line == row.lead().frame.source.line)
      streams.insert(access->loop->siblings.front().instruction);
  }
  return row.lead().frame.source.line != 0 ? std::max<size_t>(streams.size(), 1) : 1;
}

// As the code has it, else as bursts show it.
std::optional<uint64_t> stride_of(const LoopRow& row, const Walk& walk, uint32_t line_size) {
  // Further than this, it is hopping between objects.
  constexpr uint64_t kLongestStride = 1 << 28;
  const x86::LoopAccess* loop = row.loop();
  std::optional<int64_t> stride = walk.steps ? walk.steps->stride : std::nullopt;
  if (!stride && loop != nullptr && !(walk.steps && walk.steps->is_scattered)) {
    stride = loop->stride;
    if (loop->motion == Motion::kFixed && !walk.steps) stride = 0;
  }
  if (!stride && !walk.steps && loop != nullptr && loop->motion == Motion::kStepped) {
    if (const uint64_t distance = least_distance(beside_lead(row), line_size)) return distance;
  }
  if (!stride || magnitude(*stride) >= kLongestStride) return std::nullopt;
  return magnitude(*stride);
}

template <class Key>
Key commonest(const std::vector<SeenAddress>& seen, Key SeenAddress::*key) {
  std::map<Key, size_t> counts;
  for (const SeenAddress& one : seen) ++counts[one.*key];
  return std::max_element(counts.begin(), counts.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

// One of each tick, whose others are no independent draws.
std::vector<SeenAddress> draws_of(const LoopRow& row) {
  std::vector<SeenAddress> seen;
  for (const HotAccess* access : row.accesses)
    seen.insert(seen.end(), access->sampled->seen.begin(), access->sampled->seen.end());
  std::stable_sort(seen.begin(), seen.end(),
                   [](const auto& a, const auto& b) { return a.tick < b.tick; });
  seen.erase(std::unique(seen.begin(), seen.end(),
                         [](const auto& a, const auto& b) { return a.tick == b.tick; }),
             seen.end());
  return seen;
}

void measure_footprint(const LoopRow& row, uint32_t line_size, Walk& walk) {
  const std::vector<SeenAddress> seen = draws_of(row);
  std::vector<uint64_t> of_process, of_thread;
  if (!seen.empty()) {
    const symbols::ImageId image = commonest(seen, &SeenAddress::image);
    const uint32_t tid = commonest(seen, &SeenAddress::tid);
    for (const SeenAddress& one : seen) {
      if (one.image == image) of_process.push_back(one.address);
      if (one.tid == tid) of_thread.push_back(one.address);
    }
  }
  // A load that overwrites its address is seen in bursts alone.
  if (of_process.size() < loop_threshold::kLeastSamples) {
    const std::vector<const perfdata::Burst*>& bursts = row.lead().sampled->bursts;
    for (const perfdata::Burst* burst : bursts) {
      const bool are_draws = walk.steps && walk.steps->is_scattered && !walk.steps->stride;
      if (burst->pid == bursts.front()->pid)
        of_process.insert(
            of_process.end(),
            burst->addresses.end() - (are_draws ? ptrdiff_t(burst->addresses.size()) : 1),
            burst->addresses.end());
    }
  }
  const uint64_t step = walk.used ? walk.used->period() : 0;
  walk.footprint = footprint_of(of_process, line_size, step);
  // So few addresses show a size only if they repeat.
  if (of_process.size() > loop_threshold::kLeastSteps ||
      walk.footprint.lines * 2 <= of_process.size())
    walk.bytes =
        walk.footprint.extent == 0 ? 0 : walk.footprint.extent - 1 + std::max(row.lead().width, 1U);
  if (of_thread.size() >= 2 * loop_threshold::kLeastSamples && of_thread.size() < of_process.size())
    walk.footprint = footprint_of(std::move(of_thread), line_size, step);
}

bool loads_miss(const AccessTally& tally) {
  const uint64_t missing =
      tally.served[size_t(CacheLevel::kL3)].count + tally.served[size_t(CacheLevel::kMemory)].count;
  return missing > 0 && double(missing) >= loop_threshold::kMissShare * double(tally.loads.count);
}

Pattern pattern_of(const LoopRow& row, uint32_t line_size, Walk& walk) {
  const x86::LoopAccess* loop = row.loop();
  if (loop != nullptr && loop->is_in_frame) return Pattern::kLocal;
  const bool is_chained = loop != nullptr && loop->motion == Motion::kChained;
  const Pattern scattered = is_chained ? Pattern::kChained : Pattern::kRandom;
  const std::optional<uint64_t> stride = stride_of(row, walk, line_size);
  walk.is_order_known = walk.steps || stride;
  // Short runs from random places are random.
  if (walk.steps && (walk.steps->halves || (stride && walk.steps->jumps_about))) return scattered;
  if (!(walk.steps && walk.steps->is_scattered) && stride.value_or(0) < line_size &&
      find_unrolled_walk(row, line_size, walk)) {
    walk.is_order_known = true;
    return Pattern::kStrided;
  }
  if (stride == 0U) return Pattern::kLocal;
  if (stride) {
    find_used_bytes(row, *stride, line_size, walk);
    const bool skips =
        walk.used->period() >= line_size && walk.used->bytes().size() * 2 <= walk.used->period();
    return skips ? Pattern::kStrided : Pattern::kSequential;
  }
  if (walk.steps && walk.steps->is_scattered) return scattered;
  const Drift drift = drift_of_row(row, line_size);
  // Bursts are few, and may all be from a phase with less data.
  if (walk.steps && (drift != Drift::kNone || walk.steps->usual_length > kSmallPageSize))
    return Pattern::kSequential;
  // What the prefetcher could follow would not miss. Ticks cannot tell a scattered list from many
  // short ones that each lie in order.
  const bool is_irregular = loop != nullptr && loop->motion == Motion::kIrregular;
  walk.is_order_known = ((is_irregular || is_chained) && loads_miss(row.tally)) ||
                        (is_irregular && !walk.steps && drift == Drift::kNone);
  if (walk.is_order_known) return scattered;
  walk.is_order_known = drift == Drift::kOneWay;
  return walk.is_order_known ? Pattern::kSequential : is_chained ? scattered : Pattern::kUnknown;
}

}  // namespace

Drift drift_of_row(const LoopRow& row, uint32_t line_size) {
  const std::vector<SeenAddress> seen = draws_of(row);
  if (seen.empty()) return Drift::kUnclear;
  const uint32_t tid = commonest(seen, &SeenAddress::tid);
  std::vector<std::pair<uint64_t, uint64_t>> ticks;
  std::vector<uint64_t> addresses;
  for (const SeenAddress& one : seen) {
    if (one.tid != tid) continue;
    ticks.emplace_back(one.time, one.address);
    addresses.push_back(one.address);
  }
  const Drift drift = drift_of(std::move(ticks));
  const bool is_large =
      footprint_of(std::move(addresses), line_size).extent >= loop_threshold::kBytesBeyondATick;
  return drift == Drift::kNone && !is_large ? Drift::kUnclear : drift;
}

Walk walk_of(const LoopRow& row, uint32_t line_size) {
  Walk walk{.address = row.lead().address.address};
  std::vector<const perfdata::Burst*> bursts;
  for (const HotAccess* access : beside_lead(row))
    bursts.insert(bursts.end(), access->sampled->bursts.begin(), access->sampled->bursts.end());
  walk.steps = steps_of(bursts);
  walk.pattern = pattern_of(row, line_size, walk);
  if (walk.pattern == Pattern::kRandom) walk.copies = scattered_copies(row);
  measure_footprint(row, line_size, walk);
  return walk;
}

}  // namespace amdmem::analysis
