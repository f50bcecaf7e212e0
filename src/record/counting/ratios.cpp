#include "record/counting/ratios.h"

#include <algorithm>

namespace amdmem::record {
namespace {

struct Share {
  std::string_view part, whole, label;
};
constexpr Share kShares[] = {
    {"stalled-cycles-frontend", "cycles", "frontend cycles idle"},
    {"stalled-cycles-backend", "cycles", "backend cycles idle"},
    {"branch-misses", "branches", "of all branches"},
    {"cache-misses", "cache-references", "of all cache refs"},
};

Ratio rate(double per_second) {
  for (const auto& [size, label] : {std::pair(1e9, "G/sec"), {1e6, "M/sec"}, {1e3, "K/sec"}}) {
    if (per_second >= size) return {per_second / size, label};
  }
  return {per_second, "/sec"};
}

std::vector<Ratio> ratios_of(const Counter& counter, const CountResult& result) {
  // 0 if it was not counted, in the same modes.
  const auto other = [&](std::string_view generic) {
    for (const Counter& one : result.counters) {
      const bool comparable = one.is_clock() || (one.only_user == counter.only_user &&
                                                 one.only_kernel == counter.only_kernel);
      if (one.generic == generic && comparable) return one.count.value;
    }
    return 0.0;
  };
  const double value = counter.count.value;
  const double cpu_seconds = std::max(other("task-clock"), other("cpu-clock")) / 1e3;
  if (counter.is_clock()) return {{value / 1e3 / result.elapsed_seconds.value, "CPUs utilized"}};
  for (const Share& share : kShares) {
    if (counter.generic != share.part) continue;
    if (value == 0 || other(share.whole) == 0) return {};
    return {{100 * value / other(share.whole), std::string(share.label), 2, true}};
  }
  if (counter.generic == "instructions") {
    std::vector<Ratio> ratios;
    if (other("cycles") > 0) ratios.push_back({value / other("cycles"), "insn per cycle", 2});
    const double stalls =
        std::max(other("stalled-cycles-frontend"), other("stalled-cycles-backend"));
    if (stalls > 0 && value > 0) ratios.push_back({stalls / value, "stalled cycles per insn", 2});
    return ratios;
  }
  if (cpu_seconds == 0) return {};
  if (counter.generic == "cycles") return {{value / cpu_seconds / 1e9, "GHz"}};
  return {rate(value / cpu_seconds)};
}

}  // namespace

void add_ratios(CountResult& result) {
  for (Counter& counter : result.counters) {
    if (counter.state == Counter::State::kCounted) counter.ratios = ratios_of(counter, result);
  }
}

}  // namespace amdmem::record
