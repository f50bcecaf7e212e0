#include <bit>

#include "analysis/loops/explain.h"

namespace amdmem::analysis {
namespace {

// Rows that lie at uneven distances, as those of a vector of vectors may, are still walked by
// columns if the loop around steps along them.
bool walks_uneven_rows(const LoopRow& row, uint32_t line_size) {
  const x86::LoopAccess* loop = row.loop();
  if (loop == nullptr || row.walk.pattern != Pattern::kRandom || !row.walk.steps ||
      loop->outer_stride.value_or(0) == 0 || magnitude(*loop->outer_stride) * 2 > line_size)
    return false;
  const auto pointers = row.function->follow(loop->pointer_load);
  return pointers && pointers->loop == loop->loop &&
         pointers->motion == x86::LoopAccess::Motion::kStepped;
}

}  // namespace

std::optional<Explanation> explain_stride(const LoopRow& row, const LoopFacts& facts) {
  const Walk& walk = row.walk;
  const CacheModel& caches = facts.caches;
  const uint32_t line = caches.line_size();
  const bool is_uneven = walks_uneven_rows(row, line);
  if (row.function->is_runtime || walk.bytes == 0 ||
      !(is_uneven || (walk.pattern == Pattern::kStrided && walk.used->bytes().size() * 2 <= line)))
    return std::nullopt;
  const uint64_t stride = is_uneven ? walk.steps->usual_length | 1 : walk.used->period();
  const double line_share = double(is_uneven ? row.lead().width : walk.used->bytes().size()) / line;
  const bool has_columns = is_uneven || walks_columns(row);
  uint64_t steps = walk.footprint.extent / stride + 1;
  if (walk.trips > 0) steps = std::min(steps, walk.trips);
  // Other walks of the same loop want room in the caches too.
  const uint64_t walks =
      std::count_if(facts.rows.begin(), facts.rows.end(), [&](const LoopRow& one) {
        return &one == &row || (one.is_in_same_loop(row) && one.walk.pattern == Pattern::kStrided);
      });

  // Each line has to be fetched once, in any order, and that can go on while the loop works.
  const double first_touch = has_columns
                                 ? line_share * CacheModel::streaming(caches.in_cycle(
                                                    walk.footprint.extent / line, line, walks))
                                 : 0;
  const double least = std::max(work_of(row, facts), first_touch);
  const Service now = service_of(row, caches.in_cycle(steps, stride, walks));
  const double cost = least + CacheModel::stall(now, overlap_of(row));
  const uint64_t held = caches.lines_held(CacheLevel::kL1, stride);
  const bool uses_few_sets = held * 4 <= caches.lines_held(CacheLevel::kL1, line);
  const Service padded = caches.in_cycle(steps, stride + line, walks);
  if (uses_few_sets && steps > held && padded.beyond(CacheLevel::kL1) == 0) {
    const double gain = cost / (least + CacheModel::stall(padded, overlap_of(row)));
    return Explanation{SetConflict{stride, steps, held, line, level_change(row, now, padded)}, gain,
                       data_of(row), row.data.object};
  }
  if (!has_columns) return std::nullopt;
  // A block's lines stay in the L1 cache, with room for another array's, and its pages in the TLB.
  constexpr uint64_t kLargestBlock = 32;
  const uint64_t block = std::bit_floor(std::clamp<uint64_t>(held / walks, 2, kLargestBlock));
  const bool may_be_blocked =
      walk.trips == 0 && !walk.steps && !level_change(row, now, now).is_measured;
  Explanation explanation{
      Strided{is_uneven ? walk.steps->usual_length : stride, walk.bytes, steps, block,
              uses_few_sets, level_change(row, now, Service{}), may_be_blocked},
      cost / least, data_of(row)};
  // One change to the order of the loops serves all that they walk.
  explanation.subject = row.lead().frame.function + " " +
                        std::to_string(row.loop() != nullptr ? row.loop()->loop : 0);
  explanation.is_of_whole_loop = true;
  return explanation;
}

}  // namespace amdmem::analysis
