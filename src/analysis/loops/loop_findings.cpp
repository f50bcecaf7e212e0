#include "analysis/loops/loop_findings.h"

#include <cmath>

#include "amdmem/base/text.h"
#include "analysis/contention/naming/labels.h"
#include "analysis/loops/explain.h"

namespace amdmem::analysis {
namespace {

constexpr Explainer* kExplainers[] = {
    explain_split_access, explain_sparse_struct, explain_stride,       explain_padded_struct,
    explain_scattering,   explain_page_walks,    explain_remote_memory};

// The model's costs may be off by a good factor either way, and so may a gain's logarithm.
Estimate estimate_of(double percent, double gain) {
  return {percent * (1 - 1 / gain), percent * (1 - 1 / std::cbrt(gain)),
          percent * (1 - 1 / (gain * gain * gain))};
}

// The change with the largest gain, and any problem that the source measured.
std::vector<Explanation> explanations_of(const LoopRow& row, const LoopFacts& facts) {
  std::vector<Explanation> all;
  std::optional<Explanation> best;
  for (Explainer* explain : kExplainers) {
    std::optional<Explanation> one = explain(row, facts);
    if (one && one->measured) {
      all.push_back(std::move(*one));
    } else if (one && one->gain >= loop_threshold::kLeastGain &&
               (!best || one->gain > best->gain)) {
      best = std::move(one);
    }
  }
  if (best) all.push_back(std::move(*best));
  return all;
}

AccountRow::Excuse excuse_of(const LoopRow& row, Pattern pattern, const LoopFacts& facts) {
  using enum AccountRow::Excuse;
  const Walk& walk = row.walk;
  const uint32_t line = facts.caches.line_size();
  const Service service = service_of(row, facts.caches.at_random(walk.bytes / line, 0));
  if (pattern == Pattern::kLocal ||
      (walk.bytes > 0 && service.beyond(CacheLevel::kL2) < loop_threshold::kFarShare))
    return kStaysInCache;
  if (row.function->is_runtime) return kInLibrary;
  if (pattern != Pattern::kSequential && row.loop() != nullptr && row.loop()->has_prefetch)
    return kPrefetches;
  if (!walk.is_order_known) return kPatternUnknown;
  if (pattern == Pattern::kRandom || pattern == Pattern::kChained) {
    const Shape shape = shape_of(row, facts);
    return shape.structure || shape.pointers != 0 ? kLittleToGain : kPointerFromElsewhere;
  }
  constexpr double kNearlyAll = 0.9;
  const bool uses_all = walk.used && walk.used->share_used(walk.address, line) > kNearlyAll;
  return uses_all ? kUsesAllItFetches : kLittleToGain;
}

template <class Kind>
void add_load_counts(Problem& total, const Problem& part) {
  if (auto* loads = std::get_if<Kind>(&total)) {
    loads->loads += std::get<Kind>(part).loads;
    loads->of += std::get<Kind>(part).of;
  }
}

// With its part of the ticks that landed on the rest of its loop.
AccessTally::Part with_rest_of_loop(const LoopRow& row) {
  AccessTally loop;
  for (const HotAccess& access : row.function->accesses) {
    if (row.loop() != nullptr && row.loop()->loop != 0 && access.loop &&
        access.loop->loop == row.loop()->loop)
      loop += access.sampled->tally;
  }
  AccessTally::Part part = row.tally.all;
  if (loop.all.count > 0)
    part.count += loop.nearby * std::min(part.count, loop.all.count) / loop.all.count;
  return part;
}

// A finding in the making.
struct JoinedRows {
  Finding finding;
  uint64_t samples = 0;
  bool is_measured = false;
  std::vector<std::string> objects;

  void add(const LoopRow& row, const Explanation& explanation, const LoopFacts& facts) {
    const AccessTally::Part part = explanation.is_of_whole_loop
                                       ? with_rest_of_loop(row)
                                       : explanation.measured.value_or(row.tally.all);
    // A store has no latency, and neither has a load that splits within the L1 cache.
    const bool by_samples = facts.scale.basis == CostBasis::kLoadLatency &&
                            std::holds_alternative<SplitAccess>(explanation.problem);
    const double percent =
        by_samples ? double(part.count) * facts.scale.per_sample : facts.scale.percent(part);
    if (finding.rows.empty()) {
      finding = {explanation.problem,
                 explanation.data,
                 {{}, source_of(row), facts.symbolizer.language_at(row.lead().code)},
                 {0, by_samples ? CostBasis::kSamples : facts.scale.basis},
                 Estimate{}};
      if (!finding.data.object.empty()) objects = {finding.data.object};
    } else {
      absorb(explanation);
    }
    for (const HotAccess* access : row.accesses)
      add_distinct(finding.code.functions, access->frame.function);
    finding.share.percent += percent;
    *finding.estimate += estimate_of(percent, explanation.gain);
    finding.rows.push_back(&row - facts.rows.data());
    samples += part.count * row.tally.taken / std::max<uint64_t>(row.tally.all.count, 1);
    is_measured = is_measured || explanation.measured;
  }

  void absorb(const Explanation& explanation) {
    add_load_counts<RemoteMemory>(finding.problem, explanation.problem);
    add_load_counts<PageWalks>(finding.problem, explanation.problem);
    // An array of buckets shows itself to be a hash table's only by its chains.
    if (auto* random = std::get_if<RandomAccess>(&finding.problem)) {
      const auto& part = std::get<RandomAccess>(explanation.problem);
      random->structure = std::max(random->structure, part.structure);
      random->container = std::max(random->container, part.container);
      random->span = std::max(random->span, part.span);
    }
    if (std::holds_alternative<Strided>(finding.problem) && !explanation.data.object.empty()) {
      add_distinct(objects, explanation.data.object);
      finding.data.object = join(objects, ", ");
    }
    if (finding.data.type.empty()) finding.data.type = explanation.data.type;
    for (const std::string& field : explanation.data.fields) {
      if (explanation.data.type == finding.data.type) add_distinct(finding.data.fields, field);
    }
  }

  [[nodiscard]] bool is_worth_listing() const {
    const auto* split = std::get_if<SplitAccess>(&finding.problem);
    return samples >= loop_threshold::kLeastSamples &&
           (is_measured || finding.estimate->percent >= loop_threshold::kLeastSavingPercent) &&
           finding.share.percent >= (split != nullptr && split->is_locked
                                         ? loop_threshold::kSplitLockPercent
                                         : loop_threshold::kFindingPercent);
  }
};

}  // namespace

symbols::SourceLine source_of(const LoopRow& row) {
  for (const HotAccess* access : row.accesses) {
    if (access->frame.source.line != 0) return access->frame.source;
  }
  return {};
}

void explain_rows(const LoopFacts& facts, std::span<AccountRow> described,
                  std::vector<Finding>& findings) {
  std::vector<JoinedRows> joined;
  std::map<std::pair<size_t, std::string>, size_t> indices;  // by kind and subject
  for (size_t index = 0; index < facts.rows.size(); ++index) {
    const LoopRow& row = facts.rows[index];
    const std::vector<Explanation> explanations = explanations_of(row, facts);
    described[index].excuse = explanations.empty() ? excuse_of(row, described[index].pattern, facts)
                                                   : AccountRow::Excuse::kSmallShare;
    for (const Explanation& one : explanations) {
      // Waiting for another core looks like any miss.
      if (row.contention && !one.measured) continue;
      const std::string subject = one.subject.empty() ? row.lead().frame.function : one.subject;
      const auto [at, is_new] = indices.try_emplace({one.problem.index(), subject}, joined.size());
      if (is_new) joined.emplace_back();
      joined[at->second].add(row, one, facts);
    }
  }
  for (JoinedRows& one : joined) {
    if (one.is_worth_listing()) findings.push_back(std::move(one.finding));
  }
}

}  // namespace amdmem::analysis
