#include "analysis/loops/explain.h"

namespace amdmem::analysis {
namespace {

uint64_t loads_with_levels(const LoopRow& row) {
  uint64_t count = 0;
  for (const AccessTally::Part& part : row.tally.served) count += part.count;
  return count >= loop_threshold::kLeastSteps ? count : 0;
}

}  // namespace

FindingData data_of(const LoopRow& row) {
  return {row.data.object, row.data.structs.empty() ? "" : row.data.structs.front().layout->name};
}

double work_of(const LoopRow& row, const LoopFacts& facts) {
  // A call is worth this many instructions; and so is a loop whose code is not at hand.
  constexpr double kInstructionsInACycle = 3, kUnseenInstructions = 20,
                   kInstructionsInADivision = 20;
  const x86::LoopAccess* loop = row.loop();
  const double instructions =
      (loop != nullptr ? loop->instructions + loop->divisions * kInstructionsInADivision : 0) +
      (loop == nullptr || loop->has_calls ? kUnseenInstructions : 0);
  const auto alike = std::count_if(facts.rows.begin(), facts.rows.end(), [&](const LoopRow& other) {
    return &other == &row || (other.is_in_same_loop(row) && other.walk.pattern == row.walk.pattern);
  });
  return instructions / kInstructionsInACycle / double(row.walk.copies) / double(alike);
}

double overlap_of(const LoopRow& row) {
  // How far a core looks ahead. A branch on the data that it waits for ends that soon.
  constexpr double kWindow = 200, kPastBranches = 2;
  const x86::LoopAccess* loop = row.loop();
  if (row.walk.pattern == Pattern::kChained) return 1;
  if (loop == nullptr || loop->loop == 0) return kPastBranches;
  const bool is_regular = row.walk.used.has_value();
  const bool is_straight = loop->branches <= 1 && !loop->has_calls &&
                           loop->motion == x86::LoopAccess::Motion::kIrregular;
  return std::clamp(kWindow * double(row.walk.copies) / loop->instructions, 1.0,
                    is_regular || is_straight ? CacheModel::kMostOverlap : kPastBranches);
}

std::optional<bool> is_on_huge_pages(const LoopRow& row) {
  const symbols::Mapping* mapping = row.lead().address.mapping;
  if (mapping != nullptr && mapping->has_huge_pages) return true;
  if (row.tally.on_small_pages + row.tally.on_huge_pages == 0) return std::nullopt;
  // An allocation's ends are often on small pages, and those draw more than their share of ticks.
  return row.tally.on_huge_pages * 3 > row.tally.on_small_pages;
}

Service service_of(const LoopRow& row, Service modelled) {
  if (const uint64_t loads = loads_with_levels(row)) {
    for (size_t level = 0; level < modelled.levels.size(); ++level)
      modelled.levels[level] = double(row.tally.served[level].count) / double(loads);
    modelled.page_walks = double(row.tally.walking.count) / double(row.tally.loads.count);
    modelled.tlb_misses = modelled.page_walks;
  }
  return is_on_huge_pages(row) == true ? modelled.on_huge_pages() : modelled;
}

LevelChange level_change(const LoopRow& row, const Service& now, const Service& after) {
  return {now.usual_level(), after.usual_level(), loads_with_levels(row) > 0};
}

bool walks_columns(const LoopRow& row) {
  const uint64_t period = row.walk.used->period();
  // An array of structs has one object in each step.
  for (const Enclosing& around : row.lead().data.structs) {
    if (around.layout->size <= period && around.layout->size * 2 > period) return false;
  }
  std::set<uint64_t> places;
  for (const HotAccess* access : row.accesses) {
    places.clear();
    for (const SeenAddress& one : access->sampled->seen) {
      if (one.image == access->sampled->seen.front().image) places.insert(one.address % period);
      if (places.size() >= loop_threshold::kColumns) return true;
    }
  }
  return false;
}

}  // namespace amdmem::analysis
