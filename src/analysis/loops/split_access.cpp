#include "analysis/loops/explain.h"

namespace amdmem::analysis {
namespace {

double share_straddling(const HotAccess& access, uint32_t line_size) {
  const std::vector<SeenAddress>& seen = access.sampled->seen;
  const auto count = std::count_if(seen.begin(), seen.end(), [&](const SeenAddress& one) {
    return one.address % line_size + access.width > line_size;
  });
  return count == 0 ? 0 : double(count) / double(seen.size());
}

// Aligning a buffer helps only if all of a loop's vectors lie alike in it, as a stencil's do not.
bool is_evenly_misaligned(const LoopRow& row) {
  const x86::LoopAccess* loop = row.loop();
  const uint64_t width = row.lead().width;
  return loop != nullptr && !row.function->is_runtime && loop->stride &&
         magnitude(*loop->stride) % width == 0 &&
         std::all_of(loop->siblings.begin(), loop->siblings.end(),
                     [&](const auto& sibling) { return magnitude(sibling.distance) % width == 0; });
}

std::optional<Explanation> explain_split_vectors(const LoopRow& row, const LoopFacts& facts) {
  // Cycles more for a vector that straddles; a store takes two turns in the cache and in the queue.
  constexpr double kLoadCycles = 1, kStoreCycles = 3;
  const uint32_t line = facts.caches.line_size(), width = row.lead().width;
  const uint64_t address = row.walk.address;
  if (!is_evenly_misaligned(row) || address % width == 0) return std::nullopt;
  const std::vector<SeenAddress>& seen = row.lead().sampled->seen;
  const size_t misaligned = std::count_if(
      seen.begin(), seen.end(), [&](const SeenAddress& one) { return one.address % width != 0; });
  // Rows that start anywhere, as in a triangular loop, are not cured by one aligned buffer.
  const size_t alike = std::count_if(seen.begin(), seen.end(), [&](const SeenAddress& one) {
    return one.address % width == address % width;
  });
  const double straddling =
      double(misaligned) / double(std::max<size_t>(seen.size(), 1)) * width / line;
  if (straddling < loop_threshold::kStraddlingShare || alike * 4 < misaligned * 3)
    return std::nullopt;
  const bool writes =
      std::any_of(row.accesses.begin(), row.accesses.end(),
                  [](const HotAccess* one) { return one->loop && one->loop->writes; });
  const double vectors = double(magnitude(*row.loop()->stride)) / width;
  const Service service = service_of(row, facts.caches.in_cycle(row.walk.footprint.lines, line));
  const double aligned = std::max(work_of(row, facts) * double(row.walk.copies) / vectors, 1.0) +
                         CacheModel::streaming(service) * width / line;
  return Explanation{SplitAccess{width},
                     1 + straddling * (writes ? kStoreCycles : kLoadCycles) / aligned,
                     {row.data.object},
                     row.lead().frame.function};
}

}  // namespace

std::optional<Explanation> explain_split_access(const LoopRow& row, const LoopFacts& facts) {
  constexpr uint32_t kWidestScalar = 8;
  constexpr double kScalarGain = 2, kLockedGain = 50;
  if (row.lead().width > kWidestScalar && !row.lead().sampled->is_locked)
    return explain_split_vectors(row, facts);
  std::optional<Explanation> explanation;
  for (const HotAccess* access : row.accesses) {
    const bool is_locked = access->sampled->is_locked;
    const double share = share_straddling(*access, facts.caches.line_size());
    if (share == 0 ||
        (!is_locked && (share < loop_threshold::kStraddlingShare || access->width > kWidestScalar)))
      continue;
    if (!explanation) {
      FindingData data{row.data.object};
      name_member(access->data, data);
      const std::string subject = data.type.empty() ? data.object : data.type;
      explanation = {SplitAccess{access->width, is_locked}, is_locked ? kLockedGain : kScalarGain,
                     std::move(data), subject, AccessTally::Part{}};
    }
    const AccessTally::Part& all = access->sampled->tally.all;
    *explanation->measured +=
        {uint64_t(double(all.count) * share), uint64_t(double(all.latency) * share)};
  }
  return explanation;
}

}  // namespace amdmem::analysis
