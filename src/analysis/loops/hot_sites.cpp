#include "analysis/loops/hot_sites.h"

#include "amdmem/base/percent.h"
#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

class LoopFinder {
 public:
  explicit LoopFinder(symbols::Symbolizer& symbolizer) : symbolizer_(symbolizer) {}

  std::optional<x86::LoopAccess> at(symbols::Place code) {
    constexpr uint64_t kLongestFunction = 1 << 18;
    const auto function = symbolizer_.function_extent(code);
    if (!function || function->second > kLongestFunction) return std::nullopt;
    // Sites come in order of address, so one function at a time is enough to remember.
    if (std::exchange(latest_, {code.mapping, function->first}) != latest_) {
      steps_ = x86::flow::decode(
          symbolizer_.x86_code({code.mapping, function->first}, function->second).bytes,
          function->first);
    }
    return x86::follow_access(steps_, code.address);
  }

 private:
  symbols::Symbolizer& symbolizer_;
  std::pair<const symbols::Mapping*, uint64_t> latest_;
  std::vector<x86::flow::Step> steps_;
};

}  // namespace

uint64_t HotSite::stride() const {
  const std::optional<int64_t> step = !site->bursts.empty() ? steps.stride
                                      : loop                ? loop->stride
                                                            : std::nullopt;
  // Further than this, it is hopping between objects.
  constexpr int64_t kLongestStride = 1 << 28;
  return step > -kLongestStride && step < kLongestStride ? std::abs(*step) : 0;
}

std::vector<HotSite> find_hot_sites(Session& session, const Sites& sites, uint64_t time_samples) {
  // The same code in many processes adds up.
  const auto code_key = [](const AccessSite& site) {
    const symbols::Mapping* mapping = site.code.mapping;
    return mapping != nullptr
               ? std::pair(uint64_t{mapping->object}, mapping->offset_of(site.code.address))
               : std::pair(UINT64_MAX, site.code.address);
  };
  std::map<std::pair<uint64_t, uint64_t>, std::pair<uint64_t, uint64_t>> totals;
  for (const AccessSite& site : sites.sites) {
    auto& [samples, latency] = totals[code_key(site)];
    samples += site.samples;
    latency += site.all.latency;
  }
  DataNamer namer(session);
  LoopFinder loops(session.symbolizer());
  std::vector<HotSite> hot;
  for (const AccessSite& site : sites.sites) {
    const auto [samples, latency] = totals[code_key(site)];
    if (site.samples == 0 ||
        std::max(percent_of(samples, time_samples), percent_of(latency, sites.total_latency)) <
            threshold::kHotSitePercent)
      continue;
    HotSite& one = hot.emplace_back(HotSite{&site, site.width});
    uint64_t time = 0;
    if (!site.seen.empty()) {
      one.address = site.seen.front().address;
      time = site.seen.front().time;
    } else if (!site.bursts.empty()) {
      one.address = site.bursts.front()->addresses.front();
      time = site.bursts.front()->time;
    }
    one.data = namer.name(site.image, site.code, one.address, time);
    one.steps = steps_of(site.bursts);
    one.loop = loops.at(site.code);
    if (!one.loop) continue;
    for (const x86::LoopAccess::Sibling& sibling : one.loop->siblings) {
      if (one.width == 0 && sibling.distance == 0) one.width = sibling.size;
    }
    if (one.loop->link)
      one.link = namer.name(site.image, {site.code.mapping, *one.loop->link}, 0, 0);
  }
  return hot;
}

}  // namespace amdmem::analysis
