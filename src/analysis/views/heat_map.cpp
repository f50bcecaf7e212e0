#include "amdmem/analysis/heat_map.h"

#include <absl/container/flat_hash_map.h>

#include <bit>
#include <map>
#include <numeric>

#include "amdmem/analysis/passes.h"

namespace amdmem::analysis {
namespace {

using Band = HeatMap::Band;

constexpr size_t kMaxBlocks = 1024, kMaxBands = 32;

struct Block {
  uint64_t first = UINT64_MAX, last = 0;
  // The access that names the block: the lowest, so that no order of arrival shows.
  std::tuple<uint64_t, uint64_t, uint32_t> lowest{UINT64_MAX, 0, 0};  // address, time, pid
  std::array<uint64_t, HeatMap::kSteps> by_step{};

  void add(const Block& other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
    lowest = std::min(lowest, other.lowest);
    for (size_t step = 0; step < by_step.size(); ++step) by_step[step] += other.by_step[step];
  }
};

// Aligned blocks, as small as their limited number allows.
class Blocks {
 public:
  void add(const perfdata::Sample& sample, size_t step) {
    Block& block = blocks_[sample.addr >> shift_];
    block.first = std::min(block.first, sample.addr & ~kLineMask);
    block.last = std::max(block.last, sample.addr | kLineMask);
    block.lowest = std::min(block.lowest, {sample.addr, sample.time, sample.pid});
    block.by_step[step] += sample.ticks;
    while (blocks_.size() > kMaxBlocks) coarsen();
  }

  void add(const Blocks& other) {
    while (shift_ < other.shift_) coarsen();
    for (const auto& [key, block] : other.blocks_) blocks_[block.first >> shift_].add(block);
    while (blocks_.size() > kMaxBlocks) coarsen();
  }

  [[nodiscard]] std::map<uint64_t, Block> rising() const {
    return {blocks_.begin(), blocks_.end()};
  }

 private:
  static constexpr uint64_t kLineMask = 63;

  void coarsen() {
    absl::flat_hash_map<uint64_t, Block> wider;
    for (const auto& [key, block] : blocks_) wider[key >> 1].add(block);
    blocks_ = std::move(wider);
    ++shift_;
  }

  unsigned shift_ = 6;
  absl::flat_hash_map<uint64_t, Block> blocks_;
};

// Joins the neighbours that have least to lose: few samples, close together, of one region.
void join_two_bands(std::vector<Band>& bands) {
  const auto loss = [&](size_t i) {
    const Band &low = bands[i], &high = bands[i + 1];
    const auto span = static_cast<double>(std::bit_width(high.last - low.first));
    return static_cast<double>(low.samples + high.samples) * span * span *
           (low.region == high.region ? 1 : 100);
  };
  size_t best = 0;
  for (size_t i = 1; i + 1 < bands.size(); ++i) best = loss(i) < loss(best) ? i : best;
  Band &low = bands[best], &high = bands[best + 1];
  if (high.samples > low.samples) low.region = high.region;
  low.last = high.last;
  low.samples += high.samples;
  for (size_t step = 0; step < HeatMap::kSteps; ++step) low.by_step[step] += high.by_step[step];
  bands.erase(bands.begin() + best + 1);
}

}  // namespace

HeatMap build_heat_map(const Session& session) {
  const perfdata::RecordTotals& totals = session.recording().totals();
  HeatMap map{session.recording().path(), totals.last_time - totals.first_time};
  const uint64_t step_length = map.duration / HeatMap::kSteps + 1;
  const auto parts = visit_samples(
      session, "Mapping addresses", [] { return std::make_unique<Blocks>(); },
      [&](Blocks& blocks, const perfdata::Sample& sample) {
        const uint64_t step = (sample.time - totals.first_time) / step_length;
        if (sample.addr != 0) blocks.add(sample, std::min<uint64_t>(step, HeatMap::kSteps - 1));
      });
  Blocks all;
  for (const auto& part : parts) all.add(*part);

  const symbols::AddressSpaces& spaces = session.spaces();
  for (const auto& [key, block] : all.rising()) {
    const auto [address, time, pid] = block.lowest;
    const symbols::Place place = spaces.data_place(spaces.image_of(pid, time), time, address);
    // A program's .bss runs on into memory that has no name of its own.
    const bool in_bss = place.mapping != nullptr && place.mapping->continues != nullptr &&
                        place.mapping->kind == symbols::MappingKind::kAnonymous;
    std::string region(spaces.object_name(place.mapping));
    if (in_bss) region += " after " + std::string(spaces.object_name(place.mapping->continues));
    map.bands.push_back({block.first, block.last, std::move(region),
                         std::accumulate(block.by_step.begin(), block.by_step.end(), uint64_t{0}),
                         block.by_step});
  }
  while (map.bands.size() > kMaxBands) join_two_bands(map.bands);
  return map;
}

}  // namespace amdmem::analysis
