#include "analysis/account/addresses.h"

#include <algorithm>
#include <complex>
#include <map>
#include <numbers>
#include <utility>

#include "analysis/loops/thresholds.h"

namespace amdmem::analysis {
namespace {

uint64_t quantile_of(std::vector<uint64_t> values, double share) {
  if (values.empty()) return 0;
  const auto at = values.begin() + ptrdiff_t(double(values.size() - 1) * share);
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

bool is_near_an_earlier(std::span<const uint64_t> addresses, size_t at) {
  return std::any_of(addresses.begin(), addresses.begin() + ptrdiff_t(at), [&](uint64_t earlier) {
    return magnitude(int64_t(addresses[at] - earlier)) <= loop_threshold::kNearbyBytes;
  });
}

// A few blocks far apart are drawn again and again. Those drawn once and twice tell how many there
// are (Chao's estimate), whatever a tree's root or a list's head adds.
uint64_t blocks_drawn_from(const std::vector<uint64_t>& sorted, uint64_t size, uint64_t extent) {
  uint64_t distinct = 0, once = 0, twice = 0;
  for (size_t at = 0, end = 0; at < sorted.size(); at = end) {
    while (end < sorted.size() && sorted[end] / size == sorted[at] / size) ++end;
    ++distinct;
    once += end - at == 1;
    twice += end - at == 2;
  }
  const uint64_t all = std::max(distinct, extent / size);
  if (twice < loop_threshold::kLeastRepeats && once * 2 > sorted.size()) return all;
  return std::min(all, distinct + once * once / (2 * twice + 2));
}

}  // namespace

uint64_t magnitude(int64_t step) { return step < 0 ? 0 - static_cast<uint64_t>(step) : step; }

std::optional<Steps> steps_of(std::span<const perfdata::Burst* const> bursts) {
  std::map<int64_t, uint64_t> counts;
  std::vector<uint64_t> lengths;
  std::vector<int64_t> far_steps;
  uint64_t late = 0, late_and_far = 0, halved = 0;
  for (const perfdata::Burst* burst : bursts) {
    const std::vector<uint64_t>& addresses = burst->addresses;
    for (size_t at = 1; at < addresses.size(); ++at) {
      const auto step = static_cast<int64_t>(addresses[at] - addresses[at - 1]);
      const uint64_t half = at > 1 ? lengths.back() / 2 : 0;
      halved += half > 0 && magnitude(int64_t(magnitude(step) - half)) <= half / 4;
      ++counts[step];
      lengths.push_back(magnitude(step));
      const bool is_far = !is_near_an_earlier(addresses, at);
      if (is_far) far_steps.push_back(step);
      // Several streams that are read in turn look scattered until each has come round again.
      if (at * 3 < addresses.size() * 2) continue;
      ++late;
      late_and_far += is_far;
    }
  }
  const auto total = double(lengths.size());
  if (lengths.size() < loop_threshold::kLeastSteps) return std::nullopt;
  const auto jumps = std::count_if(far_steps.begin(), far_steps.end(),
                                   [&](int64_t step) { return counts[step] == 1; });
  Steps steps{
      .usual_length = quantile_of(lengths, 0.5),
      .is_scattered = double(late_and_far) >= loop_threshold::kScatteredShare * double(late),
      .jumps_about = jumps > 2 && double(jumps) >= loop_threshold::kJumpShare * total,
      .halves = double(halved) >= loop_threshold::kHalvingShare * total};
  const auto& [stride, count] =
      *std::max_element(counts.begin(), counts.end(),
                        [](const auto& a, const auto& b) { return a.second < b.second; });
  if (double(count) < loop_threshold::kRegularShare * total) return steps;
  steps.stride = stride;
  std::vector<uint64_t> returns;
  for (const auto& [step, times] : counts) {
    if (stride == 0 || step == 0 || (step < 0) == (stride < 0)) continue;
    // It must land beside where it has been. Any other jump leads to more rows.
    constexpr uint64_t kBeside = 256;
    const uint64_t back = (magnitude(step) + magnitude(stride) / 2) / magnitude(stride);
    if (magnitude(int64_t(magnitude(step) - back * magnitude(stride))) <= kBeside)
      returns.insert(returns.end(), times, back + 1);
  }
  steps.strides_to_return = quantile_of(returns, 0.5);
  return steps;
}

Drift drift_of(std::vector<std::pair<uint64_t, uint64_t>> ticks) {
  constexpr uint64_t kLongestPeriod = 1'100'000;
  std::sort(ticks.begin(), ticks.end());
  std::vector<uint64_t> sorted, waits;
  for (size_t at = 0; at < ticks.size(); ++at) {
    sorted.push_back(ticks[at].second);
    if (at > 0) waits.push_back(ticks[at].first - ticks[at - 1].first);
  }
  std::sort(sorted.begin(), sorted.end());
  const auto angle = [&](uint64_t address) {
    const auto rank = std::lower_bound(sorted.begin(), sorted.end(), address) - sorted.begin();
    return 2 * std::numbers::pi * double(rank) / double(sorted.size());
  };
  // A walk in order goes round its memory by about the same angle from each tick to the next.
  const uint64_t longest_wait = std::min(quantile_of(waits, 0.1) * 3 / 2, kLongestPeriod);
  std::complex<double> turns;
  double pairs = 0, rising = 0;
  for (size_t at = 1; at < ticks.size(); ++at) {
    if (waits[at - 1] > longest_wait) continue;
    turns += std::polar(1.0, angle(ticks[at].second) - angle(ticks[at - 1].second));
    ++pairs;
    rising += ticks[at].second > ticks[at - 1].second;
  }
  if (pairs < loop_threshold::kLeastSteps) return Drift::kUnclear;
  const double agreement = std::abs(turns) / pairs;
  if (agreement > loop_threshold::kRegularShare &&
      std::max(rising, pairs - rising) > loop_threshold::kRegularShare * pairs)
    return Drift::kOneWay;
  return pairs >= 2 * loop_threshold::kLeastSamples && agreement < loop_threshold::kNoAgreement
             ? Drift::kNone
             : Drift::kUnclear;
}

Footprint footprint_of(std::vector<uint64_t> addresses, uint32_t line_size, uint64_t step) {
  // Even draws leave no gap much wider than this, in gaps that a quarter of them exceed.
  constexpr uint64_t kWidestGap = 12, kStepsBridged = 8;
  if (addresses.empty()) return {};
  std::sort(addresses.begin(), addresses.end());
  std::vector<uint64_t> gaps;
  for (size_t at = 1; at < addresses.size(); ++at) {
    if (addresses[at] != addresses[at - 1]) gaps.push_back(addresses[at] - addresses[at - 1]);
  }
  // So few gaps may all lie between objects.
  const uint64_t usual = gaps.size() < loop_threshold::kLeastSteps ? 0 : quantile_of(gaps, 0.75);
  const uint64_t widest = std::max({usual * kWidestGap, step * kStepsBridged, uint64_t{line_size}});
  uint64_t extent = 1;
  for (const uint64_t gap : gaps) extent += gap <= widest ? gap : std::max<uint64_t>(usual, 1);
  return {extent, blocks_drawn_from(addresses, line_size, extent),
          blocks_drawn_from(addresses, kSmallPageSize, extent)};
}

UsedBytes::UsedBytes(uint64_t stride, std::span<const x86::LoopAccess::Sibling> siblings,
                     uint64_t element_size)
    : period_(stride) {
  constexpr uint64_t kMostUnrolled = 64;
  for (const auto& sibling : siblings) add(sibling.distance, sibling.size);
  for (uint64_t times = kMostUnrolled; times > 1 && !bytes_.empty(); --times) {
    const uint64_t part = stride / times;
    if (stride % times != 0 || (element_size != 0 && part % element_size != 0) ||
        !std::all_of(bytes_.begin(), bytes_.end(),
                     [&](uint64_t byte) { return bytes_.contains((byte + part) % stride); })) {
      continue;
    }
    period_ = part;
    bytes_.erase(bytes_.lower_bound(part), bytes_.end());
    return;
  }
}

void UsedBytes::add(int64_t distance, uint64_t size) {
  const uint64_t rest = magnitude(distance) % period_;
  const uint64_t first = distance < 0 && rest != 0 ? period_ - rest : rest;
  for (uint64_t byte = 0; byte < size; ++byte) bytes_.insert((first + byte) % period_);
}

uint64_t UsedBytes::lines_fetched(uint64_t address, uint32_t line_size) const {
  // Where the lines fall within a step repeats after this many.
  const uint64_t steps = line_size;
  uint64_t lines = 0, latest = UINT64_MAX;
  for (uint64_t step = 0; step <= steps; ++step) {
    for (const uint64_t byte : bytes_) {
      const uint64_t line = (address + step * period_ + byte) / line_size;
      lines += std::exchange(latest, line) != line && step > 0;
    }
  }
  return std::max<uint64_t>(lines * kStepsCounted / steps, 1);
}

double UsedBytes::share_used(uint64_t address, uint32_t line_size) const {
  return double(bytes_.size() * kStepsCounted) /
         double(lines_fetched(address, line_size) * line_size);
}

}  // namespace amdmem::analysis
