#include "analysis/loops/explain.h"

namespace amdmem::analysis {
namespace {

constexpr uint32_t kWidestScalar = 8;

double share_straddling(const HotAccess& access, uint32_t line_size) {
  const std::vector<SeenAddress>& seen = access.sampled->seen;
  const auto count = std::count_if(seen.begin(), seen.end(), [&](const SeenAddress& one) {
    return one.address % line_size + access.width > line_size;
  });
  return count == 0 ? 0 : double(count) / double(seen.size());
}

// How many of a row's accesses in one pass would stop straddling if its buffer were aligned. None
// if they lie differently in it, as a stencil's do, or as the rows of a triangular loop.
double curable_straddles(const LoopRow& row, uint32_t line_size) {
  const x86::LoopAccess* loop = row.loop();
  const uint64_t width = row.lead().width;
  if (width <= kWidestScalar || loop == nullptr || !loop->stride ||
      magnitude(*loop->stride) % width != 0 || row.walk.address % width == 0)
    return 0;
  const std::vector<SeenAddress>& seen = row.lead().sampled->seen;
  const size_t alike = std::count_if(seen.begin(), seen.end(), [&](const SeenAddress& one) {
    return one.address % width == row.walk.address % width;
  });
  double accesses = 0;
  for (const auto& sibling : loop->siblings) {
    if (magnitude(sibling.distance) >= magnitude(*loop->stride)) continue;
    if (magnitude(sibling.distance) % width != 0) return 0;
    ++accesses;
  }
  return alike * 4 < seen.size() * 3 ? 0 : accesses * double(width) / line_size;
}

std::optional<Explanation> explain_split_vectors(const LoopRow& row, const LoopFacts& facts) {
  // A core does several accesses in a cycle, and one that straddles counts as two.
  constexpr double kStraddleCycles = 0.25, kVectorInstructionsInACycle = 4;
  const uint32_t line = facts.caches.line_size();
  if (row.function->is_runtime || curable_straddles(row, line) == 0) return std::nullopt;
  const x86::LoopAccess& loop = *row.loop();
  const auto bytes = double(magnitude(*loop.stride));
  double straddles = 0, fetching = 0;
  for (const LoopRow& other : facts.rows) {
    if (!other.is_in_same_loop(row) || other.loop()->stride.value_or(0) == 0) continue;
    straddles += curable_straddles(other, line);
    fetching += double(magnitude(*other.loop()->stride)) / line *
                CacheModel::streaming(
                    service_of(other, facts.caches.in_cycle(other.walk.footprint.lines, line)));
  }
  const double aligned = std::max(
      {loop.instructions / kVectorInstructionsInACycle, bytes / row.lead().width, fetching});
  return Explanation{SplitAccess{row.lead().width},
                     1 + straddles * kStraddleCycles / aligned,
                     {row.data.object},
                     row.lead().frame.function};
}

}  // namespace

std::optional<Explanation> explain_split_access(const LoopRow& row, const LoopFacts& facts) {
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
