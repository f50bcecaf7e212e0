#include "amdmem/analysis/gate.h"

#include <algorithm>

namespace amdmem::analysis {
namespace {

using Accused = std::vector<const Finding*>;

// Slight fights matter together from the saving at which one alone would be worth a day's work.
constexpr double kUnlistedPercentThatMatters = 5;

bool is_for_contention(const GateRule& rule) {
  const std::vector<std::string> loops = loop_kind_names();
  return std::count(loops.begin(), loops.end(), rule.kind) == 0;
}

bool is_of_kind(const Finding& finding, const GateRule& rule) {
  // That gate is for what padding cures, and nobody can pad a library's data.
  if (rule.kind == verdict_name(Verdict::kFalseSharing) && finding.data.owner != Owner::kProgram)
    return false;
  if (rule.kind == "any" || rule.kind == finding.kind()) return true;
  const Contention* contention = finding.contention();
  return contention != nullptr && is_for_contention(rule) &&
         (rule.kind == "contention" || contention->verdict == Verdict::kMixed);
}

bool is_of_unknown_kind(const Finding& finding, const GateRule& rule) {
  return is_for_contention(rule) && finding.kind() == verdict_name(Verdict::kUnknown);
}

GateResult decide(const GateRule& rule, const FindingReport& report, const Accused& accused,
                  const Accused& perhaps_old, const Estimate& unlisted) {
  const double limit = rule.limit.value_or(0);
  const size_t failing = std::count_if(accused.begin(), accused.end(), [&](const Finding* one) {
    return is_of_kind(*one, rule) && one->saving().low >= limit;
  });
  if (failing > 0) return {GateResult::Outcome::kFails, failing};
  if (report.undecided && (is_for_contention(rule) || !report.undecided->hides_only_contention()))
    return {.outcome = GateResult::Outcome::kCannotShow, .note = *report.undecided};
  for (const Finding* finding : accused) {
    if (finding->saving().high < limit) continue;
    if (is_of_kind(*finding, rule))
      return {.outcome = GateResult::Outcome::kStraddles, .range = finding->saving()};
    if (is_of_unknown_kind(*finding, rule)) return {GateResult::Outcome::kUnknownKind};
  }
  for (const Finding* finding : perhaps_old) {
    if (finding->saving().high >= limit &&
        (is_of_kind(*finding, rule) || is_of_unknown_kind(*finding, rule)))
      return {GateResult::Outcome::kMayBeOld};
  }
  const bool adds_up = rule.limit ? unlisted.high > 0 && unlisted.high >= limit
                                  : unlisted.percent >= kUnlistedPercentThatMatters;
  if (adds_up && is_for_contention(rule))
    return {.outcome = GateResult::Outcome::kUnlisted, .range = unlisted};
  if (rule.limit && report.unseen_saving > limit)
    return {.outcome = GateResult::Outcome::kTooCoarse, .range = {.high = report.unseen_saving}};
  return {};
}

}  // namespace

GateResult apply_gate(const GateRule& rule, const FindingReport& report) {
  Accused all;
  for (const Finding& finding : report.findings) all.push_back(&finding);
  return decide(rule, report, all, {}, report.unlisted);
}

GateResult apply_gate(const GateRule& rule, const FindingDiff& diff) {
  Accused worse, unclear;
  for (const uint32_t index : diff.added) worse.push_back(&diff.after.findings[index]);
  for (const auto& [before, after] : diff.kept) {
    const Estimate was = diff.before.findings[before].saving();
    const Finding& finding = diff.after.findings[after];
    if (was.low < rule.limit.value_or(0) && finding.saving().percent > was.high)
      worse.push_back(&finding);
  }
  for (const uint32_t index : diff.unclear_after) unclear.push_back(&diff.after.findings[index]);
  const bool has_grown = diff.after.unlisted.percent > diff.before.unlisted.high;
  return decide(rule, diff.after, worse, unclear, has_grown ? diff.after.unlisted : Estimate{});
}

}  // namespace amdmem::analysis
