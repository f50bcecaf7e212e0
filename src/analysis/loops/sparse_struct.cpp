#include "amdmem/base/text.h"
#include "analysis/contention/naming/labels.h"
#include "analysis/loops/explain.h"

namespace amdmem::analysis {
namespace {

// Adds what else the loop, or a function that it calls, uses of the same memory. False if that is
// here and there, so that the loop may use all of it.
bool add_other_uses(const LoopRow& row, const LoopFacts& facts, UsedBytes& used) {
  const std::vector<SeenAddress>& own = row.lead().sampled->seen;
  if (own.empty()) return true;
  const auto [lowest, highest] = std::minmax_element(
      own.begin(), own.end(), [](const auto& a, const auto& b) { return a.address < b.address; });
  const auto add = [&, first = lowest->address,
                    last = highest->address](const SampledInstruction& other) {
    std::set<uint64_t> places;
    size_t inside = 0;
    for (const SeenAddress& seen : other.seen) {
      if (seen.image != own.front().image || seen.address < first || seen.address > last) continue;
      ++inside;
      if (places.size() < loop_threshold::kColumns)
        places.insert(
            (seen.address - first + used.period() - (own.front().address - first) % used.period()) %
            used.period());
    }
    if (inside * 2 < other.seen.size()) return true;
    for (const uint64_t place : places) used.add(int64_t(place), std::max<uint8_t>(other.width, 1));
    return places.size() < loop_threshold::kColumns;
  };
  if (row.loop()->has_calls || row.loop()->loop == 0)
    return std::all_of(facts.samples.instructions.begin(), facts.samples.instructions.end(), add);
  // A loop within this one may go through a member that is an array.
  return std::all_of(
      row.function->accesses.begin(), row.function->accesses.end(), [&](const HotAccess& other) {
        return !other.loop ||
               !row.function->loops->is_within(other.code.address, row.loop()->loop) ||
               add(*other.sampled);
      });
}

std::vector<std::string> members_used(const Enclosing& element, const UsedBytes& used) {
  std::vector<std::string> names;
  for (const symbols::TypeLayout::Member& member : element.layout->members) {
    if (std::any_of(used.bytes().begin(), used.bytes().end(), [&](uint64_t byte) {
          return (element.offset + byte) % used.period() - member.offset < member.size;
        }))
      add_distinct(names, member.name);
  }
  return names;
}

}  // namespace

std::optional<Explanation> explain_sparse_struct(const LoopRow& row, const LoopFacts& facts) {
  const Walk& walk = row.walk;
  const uint32_t line = facts.caches.line_size();
  if (!walk.used || row.loop() == nullptr || row.function->is_runtime || walk.bytes == 0 ||
      row.loop()->motion == x86::LoopAccess::Motion::kChained || walks_columns(row))
    return std::nullopt;
  UsedBytes used = *walk.used;
  const uint64_t size = used.period();
  const std::vector<Enclosing>& structs = row.lead().data.structs;
  const auto element = std::find_if(structs.begin(), structs.end(),
                                    [&](const Enclosing& one) { return one.layout->size == size; });
  // Separate objects that happen to lie at even distances are no array.
  if (element == structs.end() && row.loop()->motion != x86::LoopAccess::Motion::kStepped)
    return std::nullopt;
  const auto is_sparse = [&] {
    return used.share_used(walk.address, line) <= loop_threshold::kSparseShare;
  };
  if (!is_sparse() || !add_other_uses(row, facts, used) || !is_sparse()) return std::nullopt;

  const uint64_t bytes = used.bytes().size(), count = walk.footprint.extent / size + 1;
  UsedBytes side_by_side(size, {});
  side_by_side.add(0, bytes);
  SparseStruct sparse{size,
                      bytes,
                      walk.bytes,
                      used.lines_fetched(walk.address, line),
                      side_by_side.lines_fetched(0, line),
                      round_up(bytes * kStepsCounted, line) / line};
  const double lines_now = double(sparse.lines_now) / kStepsCounted;
  const double lines_after = double(bytes) / line;
  const uint64_t lines = std::min(uint64_t(double(count) * lines_now), walk.footprint.lines);
  const Service now = service_of(
      row, facts.caches.in_cycle(lines, lines_now > 1 ? line : std::max<uint64_t>(size, line)));
  const Service after = facts.caches.in_cycle(uint64_t(double(count) * lines_after), line);
  // The L2 cache keeps up with most loops that the prefetcher can follow.
  if (now.beyond(CacheLevel::kL2) < loop_threshold::kMissShare) return std::nullopt;
  sparse.levels = level_change(row, now, after);
  const double work = work_of(row, facts);
  Explanation explanation{sparse,
                          (work + lines_now * CacheModel::streaming(now)) /
                              (work + lines_after * CacheModel::streaming(after)),
                          {row.data.object},
                          row.data.object};
  if (element == structs.end()) return explanation;
  explanation.data.type = element->layout->name;
  explanation.data.fields = members_used(*element, used);
  explanation.subject = explanation.data.type + " " + join(explanation.data.fields, " ");
  return explanation;
}

}  // namespace amdmem::analysis
