#include "analysis/loops/explain.h"

namespace amdmem::analysis {
namespace {

Explanation of_object(const LoopRow& row, Problem problem, double gain,
                      std::optional<AccessTally::Part> measured) {
  FindingData data = data_of(row);
  std::string subject = data.object.empty() ? data.type : data.object;
  return {std::move(problem), gain, std::move(data), std::move(subject), measured};
}

}  // namespace

std::optional<Explanation> explain_page_walks(const LoopRow& row, const LoopFacts& facts) {
  const AccessTally& tally = row.tally;
  const Walk& walk = row.walk;
  const std::optional<bool> is_huge = is_on_huge_pages(row);
  const bool is_measured = facts.scale.basis != CostBasis::kCpuTime;
  // A hardware source says of each load what page it was on, unless the whole mapping is huge.
  if (is_measured ? tally.walking.count == 0 || (is_huge == true && tally.on_huge_pages == 0)
                  : is_huge != false || !walk.is_order_known ||
                        (walk.pattern != Pattern::kRandom && walk.pattern != Pattern::kChained))
    return std::nullopt;
  Service now = service_of(row, facts.caches.at_random(walk.footprint.lines, walk.footprint.pages));
  if (is_measured) now.page_walks = now.tlb_misses = 1;
  const bool prefetches = row.loop() != nullptr && row.loop()->has_prefetch;
  const double overlap = prefetches ? CacheModel::kMostOverlap : overlap_of(row);
  const double work = work_of(row, facts);
  const double gain = (work + CacheModel::stall(now, overlap)) /
                      (work + CacheModel::stall(now.on_huge_pages(), overlap));
  if (is_measured)
    return of_object(row, PageWalks{tally.walking.count, tally.loads.count}, gain, tally.walking);
  if (now.page_walks < loop_threshold::kFarShare) return std::nullopt;
  return of_object(row, PageWalks{0, 0, walk.footprint.pages, facts.caches.tlb_entries()}, gain,
                   std::nullopt);
}

std::optional<Explanation> explain_remote_memory(const LoopRow& row, const LoopFacts& /*facts*/) {
  // Of another socket's latency to the local one's.
  constexpr double kGain = 1.7;
  const AccessTally& tally = row.tally;
  if (tally.remote.count == 0) return std::nullopt;
  return of_object(row, RemoteMemory{tally.remote.count, tally.loads.count}, kGain, tally.remote);
}

}  // namespace amdmem::analysis
