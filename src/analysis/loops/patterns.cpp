#include "analysis/loops/patterns.h"

#include <map>

#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

uint64_t magnitude(int64_t step) { return step < 0 ? 0 - static_cast<uint64_t>(step) : step; }

size_t distinct_blocks(const std::vector<uint64_t>& sorted, uint64_t size) {
  size_t count = 0;
  for (size_t at = 0; at < sorted.size(); ++at)
    count += at == 0 || sorted[at] / size != sorted[at - 1] / size;
  return count;
}

}  // namespace

Steps steps_of(std::span<const perfdata::Burst* const> bursts) {
  std::map<int64_t, uint64_t> counts;
  uint64_t total = 0, nearby = 0;
  for (const perfdata::Burst* burst : bursts) {
    for (size_t at = 1; at < burst->addresses.size(); ++at, ++total) {
      const auto step = static_cast<int64_t>(burst->addresses[at] - burst->addresses[at - 1]);
      ++counts[step];
      nearby += magnitude(step) <= threshold::kNearbyBytes;
    }
  }
  if (total < threshold::kLeastEvents) return {};
  const auto& [stride, count] =
      *std::max_element(counts.begin(), counts.end(),
                        [](const auto& a, const auto& b) { return a.second < b.second; });
  const double enough = threshold::kRegularShare * double(total);
  if (double(count) < enough) return {.is_scattered = double(nearby) < enough};
  Steps steps{stride};
  for (const auto& [step, times] : counts) {
    steps.is_blocked =
        steps.is_blocked || (stride != 0 && step != 0 && (step < 0) != (stride < 0) &&
                             magnitude(step) / magnitude(stride) < threshold::kBlockedSteps);
  }
  return steps;
}

UsedBytes::UsedBytes(uint64_t stride, std::span<const x86::LoopAccess::Sibling> siblings)
    : period_(stride) {
  constexpr uint64_t kMostUnrolled = 32;
  for (const auto& sibling : siblings) add(sibling.distance, sibling.size);
  for (uint64_t times = kMostUnrolled; times > 1 && !bytes_.empty(); --times) {
    const uint64_t part = stride / times;
    if (stride % times != 0 || !std::all_of(bytes_.begin(), bytes_.end(), [&](uint64_t byte) {
          return bytes_.contains((byte + part) % stride);
        })) {
      continue;
    }
    period_ = part;
    bytes_.erase(bytes_.lower_bound(part), bytes_.end());
    return;
  }
}

uint64_t UsedBytes::within_period(int64_t distance) const {
  const uint64_t rest = magnitude(distance) % period_;
  return distance < 0 && rest != 0 ? period_ - rest : rest;
}

void UsedBytes::add(int64_t distance, uint64_t size) {
  const uint64_t first = within_period(distance);
  for (uint64_t byte = 0; byte < size; ++byte) bytes_.insert((first + byte) % period_);
}

uint64_t UsedBytes::lines_fetched(uint64_t address, uint32_t line_size) const {
  uint64_t lines = 0, latest = UINT64_MAX;
  for (uint64_t step = 0; step < kStepsCounted; ++step) {
    for (const uint64_t byte : bytes_) {
      const uint64_t line = (address + step * period_ + byte) / line_size;
      lines += std::exchange(latest, line) != line;
    }
  }
  return lines;
}

bool UsedBytes::is_sparse(uint64_t address, uint32_t line_size) const {
  return double(bytes_.size() * kStepsCounted) <=
         threshold::kSparseShare * double(lines_fetched(address, line_size) * line_size);
}

uint64_t span_of(std::vector<uint64_t> addresses, uint32_t line_size) {
  std::sort(addresses.begin(), addresses.end());
  // The largest blocks that each have two addresses on average are filled, not just touched.
  constexpr uint64_t kSmallestBlock = 4096, kLargestBlock = 1ULL << 36;
  uint64_t block = kSmallestBlock;
  while (block < kLargestBlock && distinct_blocks(addresses, block) * 2 > addresses.size())
    block *= 2;
  const uint64_t by_blocks = distinct_blocks(addresses, block) * block;
  // A few lines far apart are drawn again and again. Those drawn once and twice tell how many there
  // are (Chao's estimate), whatever a tree's root or a list's head adds.
  std::map<uint64_t, uint64_t> draws;
  for (const uint64_t address : addresses) ++draws[address / line_size];
  uint64_t once = 0, twice = 0;
  for (const auto& [line, count] : draws) {
    once += count == 1;
    twice += count == 2;
  }
  if (twice < threshold::kLeastEvents && once * 2 > addresses.size()) return by_blocks;
  return std::min(by_blocks, (draws.size() + once * once / (2 * twice + 2)) * line_size);
}

}  // namespace amdmem::analysis
