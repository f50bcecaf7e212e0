#include "amdmem/analysis/latency.h"

#include <absl/container/flat_hash_map.h>

#include <bit>
#include <map>

#include "amdmem/analysis/data_source_text.h"
#include "amdmem/analysis/passes.h"

namespace amdmem::analysis {
namespace {

struct Counts {
  uint64_t loads = 0, stores = 0, cycles = 0;
};
// By level bits and rounded latency.
using LatencyTally = absl::flat_hash_map<std::pair<uint64_t, uint64_t>, Counts>;

// Keeps seven significant bits, which bounds the tally whatever the samples claim.
uint64_t rounded(uint64_t cycles) {
  const int dropped = std::max(static_cast<int>(std::bit_width(cycles)) - 7, 0);
  return cycles >> dropped << dropped;
}

uint64_t level_bits(perfdata::DataSource source) {
  constexpr uint64_t kLevelFields = 0x3fffULL << 5 | 0x1fULL << 33 | 0x7ULL << 43;
  return source.word & kLevelFields;
}

void summarise(LevelLatency& level) {
  uint64_t below = 0;
  for (const auto& [cycles, samples] : level.samples_by_cycles) {
    if (below * 2 < level.timed) level.median = cycles;
    if (below * 100 < level.timed * 99) level.p99 = cycles;
    below += samples;
    while (level.buckets.empty() || level.buckets.back().high < cycles) {
      const uint64_t low =
          level.buckets.empty() ? std::bit_floor(cycles) : level.buckets.back().high + 1;
      level.buckets.push_back({low, low + (low - 1)});
    }
    level.buckets.back().samples += samples;
  }
}

}  // namespace

std::vector<LevelLatency> latency_by_level(const std::vector<Session*>& sessions) {
  std::map<std::string, LevelLatency> by_name;
  for (const Session* session : sessions) {
    const auto tallies = visit_samples(
        *session, "Reading latencies", [] { return std::make_unique<LatencyTally>(); },
        [](LatencyTally& tally, const perfdata::Sample& sample) {
          if (!sample.data_src.is_load() && !sample.data_src.is_store()) return;
          Counts& counts = tally[{level_bits(sample.data_src), rounded(sample.weight)}];
          ++(sample.data_src.is_load() ? counts.loads : counts.stores);
          counts.cycles += sample.weight;
        });
    for (const auto& tally : tallies) {
      for (const auto& [key, counts] : *tally) {
        LevelLatency& level = by_name[level_text({key.first})];
        level.loads += counts.loads;
        level.stores += counts.stores;
        level.cycles += counts.cycles;
        if (key.second == 0) continue;
        level.timed += counts.loads + counts.stores;
        level.samples_by_cycles[key.second] += counts.loads + counts.stores;
      }
    }
  }
  std::vector<LevelLatency> levels;
  for (auto& [name, found] : by_name) {
    found.level = name;
    summarise(found);
    levels.push_back(std::move(found));
  }
  std::stable_sort(levels.begin(), levels.end(),
                   [](const auto& a, const auto& b) { return a.median < b.median; });
  return levels;
}

}  // namespace amdmem::analysis
