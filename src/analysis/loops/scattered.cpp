#include "analysis/loops/explain.h"

namespace amdmem::analysis {
namespace {

// A row whose accesses are in no order, and mostly miss a core's own caches.
class ScatteredRow {
 public:
  ScatteredRow(const LoopRow& row, const LoopFacts& facts, const Service& now, Shape shape)
      : row_(row), facts_(facts), now_(now), shape_(shape), work_(work_of(row, facts)) {}

  [[nodiscard]] Explanation as_objects() const {
    const uint32_t line = facts_.caches.line_size();
    const Service after = facts_.caches.in_cycle(row_.walk.footprint.lines, line);
    FindingData data = data_of(row_);
    if (std::string array = name_at(shape_.pointers).object; !array.empty()) data.object = array;
    const std::string subject = data.type.empty() ? data.object : data.type;
    const bool are_polymorphic = !row_.data.structs.empty() &&
                                 !row_.data.structs.back().layout->members.empty() &&
                                 row_.data.structs.back().layout->members.front().name == "_vptr";
    return {ScatteredObjects{row_.walk.bytes, are_polymorphic, level_change(row_, now_, after)},
            cost(now_, overlap_of(row_)) / (work_ + CacheModel::streaming(after)), std::move(data),
            subject};
  }

  [[nodiscard]] Explanation as_chain() const {
    // A node of a B-tree, a few lines long, does the work of about so many binary ones.
    constexpr double kLevelsInAWideNode = 2.5, kL1Latency = 4;
    const LoopRow& chain = shape_.chain != nullptr ? *shape_.chain : row_;
    const Service in_order =
        facts_.caches.in_cycle(row_.walk.footprint.lines, facts_.caches.line_size());
    const double wait = CacheModel::stall(now_, 1);
    const double wait_after = shape_.structure == Structure::kList ? CacheModel::streaming(in_order)
                                                                   : wait / kLevelsInAWideNode;
    FindingData data{chain.data.object};
    for (const uint64_t link : chain.loop() != nullptr ? chain.loop()->links : kNoLinks)
      name_member(facts_.namer.name({chain.function->start.mapping, link}), data);
    if (data.type.empty()) data.type = data_of(chain).type;
    if (shape_.container != Container::kNone) data.object = without_index(data.object);
    const std::string subject = !data.type.empty() ? data.type
                                : !data.object.empty() || shape_.container != Container::kNone
                                    ? subject_of(data)
                                    : chain.function->name;
    return {PointerChasing{row_.walk.bytes, *shape_.structure, shape_.container,
                           level_change(row_, now_, now_)},
            (work_ + kL1Latency + wait) / (work_ + kL1Latency + wait_after), std::move(data),
            subject};
  }

  [[nodiscard]] std::optional<Explanation> as_table() const {
    // Cycles to work out an address ahead of time, and to prefetch it.
    constexpr double kPrefetchWork = 3;
    // A store does not wait for its line.
    const bool loads =
        row_.tally.loads.count > 0 ||
        std::any_of(row_.accesses.begin(), row_.accesses.end(),
                    [](const HotAccess* one) { return one->loop && one->loop->reads; });
    if (!loads) return std::nullopt;
    const bool is_search = shape_.structure == Structure::kSortedArray;
    const double overlap = is_search ? 1 : overlap_of(row_);
    const Service after = now_.on_huge_pages();
    const double batched = cost(now_, CacheModel::kMostOverlap) + kPrefetchWork;
    const bool overlaps_already = cost(now_, overlap) < batched * loop_threshold::kLeastGain;
    // Then the page walks are all that there is to save, and they are a finding of their own.
    const double walks = CacheModel::stall(now_, overlap) - CacheModel::stall(after, overlap);
    if (overlaps_already && walks > CacheModel::stall(after, overlap)) return std::nullopt;
    FindingData data = data_of(row_);
    const std::string table = shape_.table != 0 ? name_at(shape_.table).object : "";
    if (!table.empty() && shape_.table != row_.lead().code.address) data.object = table;
    if (shape_.container != Container::kNone) data.object = without_index(data.object);
    const std::string subject = subject_of(data);
    return Explanation{
        RandomAccess{row_.walk.bytes, *shape_.structure, shape_.container, overlaps_already,
                     now_.page_walks >= loop_threshold::kFarShare, level_change(row_, now_, now_)},
        cost(now_, overlap) / (overlaps_already
                                   ? cost(after, overlap)
                                   : cost(after, CacheModel::kMostOverlap) + kPrefetchWork),
        std::move(data), subject};
  }

 private:
  inline static const std::vector<uint64_t> kNoLinks;

  static std::string without_index(const std::string& object) {
    return object.ends_with("[]") ? object.substr(0, object.size() - 2) : object;
  }

  // A container's code often does not show which one it works on.
  [[nodiscard]] std::string subject_of(const FindingData& data) const {
    const bool is_some_container = data.object.empty() && shape_.container != Container::kNone;
    return is_some_container ? std::to_string(int(shape_.container)) : data.object;
  }

  [[nodiscard]] double cost(const Service& service, double overlap) const {
    return work_ + CacheModel::stall(service, overlap);
  }

  // As its own row has it, if it has samples.
  [[nodiscard]] DataName name_at(uint64_t instruction) const {
    for (const HotAccess& access : row_.function->accesses) {
      if (access.code.address == instruction && !access.data.object.empty()) return access.data;
    }
    return facts_.namer.name({row_.function->start.mapping, instruction});
  }

  const LoopRow& row_;
  const LoopFacts& facts_;
  Service now_;
  Shape shape_;
  double work_;
};

}  // namespace

std::optional<Explanation> explain_scattering(const LoopRow& row, const LoopFacts& facts) {
  const Walk& walk = row.walk;
  if ((walk.pattern != Pattern::kRandom && walk.pattern != Pattern::kChained) ||
      !walk.is_order_known || (row.loop() != nullptr && row.loop()->has_prefetch))
    return std::nullopt;
  const Shape shape = shape_of(row, facts);
  // A search's first steps repeat, which makes it look small. Its last ones land anywhere.
  const uint64_t lines =
      shape.structure == Structure::kSortedArray
          ? std::max(walk.footprint.lines, walk.footprint.extent / facts.caches.line_size())
          : walk.footprint.lines;
  const Service now = service_of(row, facts.caches.at_random(lines, walk.footprint.pages));
  // Ticks fall on the accesses that miss, where a hardware source counts the hits too.
  const double least = facts.scale.basis == CostBasis::kCpuTime ? loop_threshold::kFarShare
                                                                : loop_threshold::kMissShare;
  if (now.beyond(CacheLevel::kL2) < least) return std::nullopt;
  if (shape.structure == Structure::kArray && facts.scale.basis == CostBasis::kCpuTime &&
      now.beyond(CacheLevel::kL2) < loop_threshold::kFarShareOfArray)
    return std::nullopt;
  if (row.function->is_runtime && shape.container == Container::kNone) return std::nullopt;
  const ScatteredRow scattered(row, facts, now, shape);
  if (shape.pointers != 0 && !shape.structure) return scattered.as_objects();
  if (!shape.structure) return std::nullopt;
  if (*shape.structure >= Structure::kList) return scattered.as_chain();
  return scattered.as_table();
}

}  // namespace amdmem::analysis
