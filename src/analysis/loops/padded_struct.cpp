#include "amdmem/analysis/type_heat.h"
#include "analysis/loops/explain.h"

namespace amdmem::analysis {

std::optional<Explanation> explain_padded_struct(const LoopRow& row, const LoopFacts& facts) {
  const Walk& walk = row.walk;
  const uint32_t line = facts.caches.line_size();
  const bool is_in_order =
      walk.pattern == Pattern::kSequential || walk.pattern == Pattern::kStrided;
  if (!is_in_order || row.data.structs.empty()) return std::nullopt;
  const auto& layout = row.data.structs.front().layout;
  // Only a loop that fetches all of the array gains from its shrinking.
  if (walk.used && walk.used->lines_fetched(walk.address, line) * line <
                       walk.used->period() * kStepsCounted * 9 / 10)
    return std::nullopt;
  const auto order =
      find_better_order({layout, std::vector<TypeHeat::Member>(layout->members.size())}, line);
  if (!order || order->size >= layout->size) return std::nullopt;

  const uint64_t lines = walk.footprint.extent / line;
  const Service now = service_of(row, facts.caches.in_cycle(lines, line));
  const Service after = facts.caches.in_cycle(lines * order->size / layout->size, line);
  if (now.beyond(CacheLevel::kL2) < loop_threshold::kMissShare) return std::nullopt;
  // A stream is fetched while the loop works, so the slower of the two sets the pace.
  const auto cost = [&](uint64_t size, const Service& service) {
    return std::max(work_of(row, facts), double(size) / line * CacheModel::streaming(service));
  };
  PaddedStruct padded{layout->size, layout->size, order->size, walk.bytes,
                      level_change(row, now, after)};
  FindingData data = data_of(row);
  for (const size_t index : order->members) {
    padded.holes -= layout->members[index].size;
    data.fields.push_back(layout->members[index].name);
  }
  return Explanation{padded, cost(layout->size, now) / cost(order->size, after), std::move(data),
                     layout->name};
}

}  // namespace amdmem::analysis
