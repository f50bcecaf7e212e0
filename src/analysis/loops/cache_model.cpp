#include "analysis/loops/cache_model.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "amdmem/pmu/capabilities.h"
#include "analysis/account/addresses.h"

namespace amdmem::analysis {
namespace {

// Cycles more than an L1 hit, by CacheLevel: until a load has its data, and between the lines of a
// stream.
constexpr std::array<double, 4> kLatencyCycles{0, 10, 46, 350}, kTransferCycles{0, 2, 4, 14};
constexpr double kSecondTlbCycles = 7, kPageWalkCycles = 50, kPageWalkers = 2;

// LRU keeps all of a cycle that fits and none of one that does not. Real caches are less sudden.
double share_held(double needed, double room) {
  return std::clamp(2 * (1.5 - needed / room), 0.0, 1.0);
}

// `held` has, for each cache, the share that it or a nearer one holds.
std::array<double, 4> by_level(std::array<double, 3> held) {
  held[1] = std::max(held[1], held[0]);
  held[2] = std::max(held[2], held[1]);
  return {held[0], held[1] - held[0], held[2] - held[1], 1 - held[2]};
}

}  // namespace

CacheLevel Service::usual_level() const {
  size_t level = 0;
  while (level + 1 < levels.size() && beyond(CacheLevel(level)) >= 0.25) ++level;
  return CacheLevel(level);
}

double Service::beyond(CacheLevel level) const {
  return std::accumulate(levels.begin() + size_t(level) + 1, levels.end(), 0.0);
}

CacheModel::CacheModel(const perfdata::Features& features, uint32_t line_size)
    : line_size_(line_size), caches_{{{32 << 10, 8}, {1 << 20, 8}, {32 << 20, 16}}} {
  for (const perfdata::Cache& cache : features.caches) {
    // The kernel writes it as "512K".
    const uint64_t kilobytes = std::strtoull(cache.size.c_str(), nullptr, 10);
    if (cache.level - 1 >= caches_.size() || cache.type == "Instruction" || kilobytes == 0 ||
        kilobytes >> 32 != 0)
      continue;
    Cache& own = caches_[cache.level - 1];
    own = {kilobytes << 10, cache.ways > 0 ? cache.ways : own.ways};
  }
  // Other cores, and in a cloud other machines, have a part of the last cache.
  caches_.back().size /= 2;
  // No recording has the TLB's size. These are the data TLBs' entries, by Zen generation.
  constexpr std::pair<uint64_t, uint64_t> kTlbs[] = {{64, 2048}, {64, 1536}, {64, 2048},
                                                     {64, 2048}, {72, 3072}, {96, 4096}};
  const size_t generation = pmu::parse_cpu_id(features.cpuid).zen_generation();
  std::tie(first_tlb_, second_tlb_) = kTlbs[std::min(generation, std::size(kTlbs) - 1)];
}

Service CacheModel::at_random(uint64_t lines, uint64_t pages) const {
  const auto fits = [](uint64_t room, uint64_t needed) {
    return needed <= room ? 1 : double(room) / double(needed);
  };
  std::array<double, 3> held{};
  for (size_t level = 0; level < held.size(); ++level)
    held[level] = fits(caches_[level].size / line_size_, lines);
  return {by_level(held), 1 - fits(first_tlb_, pages), 1 - fits(second_tlb_, pages)};
}

uint64_t CacheModel::lines_held(CacheLevel level, uint64_t stride) const {
  const Cache& cache = caches_[size_t(level)];
  // Above the page offset, the bits that pick a set are as good as random.
  const uint64_t way =
      std::max<uint64_t>(std::min(cache.size / cache.ways, kSmallPageSize), line_size_);
  const uint64_t apart = std::max<uint64_t>(std::gcd(stride, way), line_size_);
  return std::max<uint64_t>(cache.size / apart, 1);
}

Service CacheModel::in_cycle(uint64_t lines, uint64_t stride, uint64_t walks) const {
  // The loop's other data takes about this much of the sets that a walk spreads over.
  constexpr double kOtherData = 0.3;
  const double needed = double(lines) * double(walks);
  std::array<double, 3> held{};
  for (size_t level = 0; level < held.size(); ++level) {
    const auto room = double(lines_held(CacheLevel(level), stride));
    const double spread = room * line_size_ / double(caches_[level].size);
    held[level] = share_held(needed * (1 + kOtherData * spread), room);
  }
  const double new_pages = std::min(double(stride) / kSmallPageSize, 1.0);
  const auto missing = [&](uint64_t entries) {
    return new_pages * (1 - share_held(needed * new_pages, double(entries)));
  };
  return {by_level(held), missing(first_tlb_), missing(second_tlb_)};
}

double CacheModel::stall(const Service& service, double overlap) {
  double cycles = service.tlb_misses * kSecondTlbCycles / overlap +
                  service.page_walks * kPageWalkCycles / std::min(overlap, kPageWalkers);
  for (size_t level = 0; level < service.levels.size(); ++level)
    cycles +=
        service.levels[level] * std::max(kLatencyCycles[level] / overlap, kTransferCycles[level]);
  return cycles;
}

double CacheModel::streaming(const Service& service) {
  return std::inner_product(service.levels.begin(), service.levels.end(), kTransferCycles.begin(),
                            service.page_walks * kPageWalkCycles / kPageWalkers);
}

}  // namespace amdmem::analysis
