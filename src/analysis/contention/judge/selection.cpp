#include "analysis/contention/judge/selection.h"

#include "analysis/contention/judge/ranges.h"
#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

bool perf_would_list(const LineEvidence& line, const Survey& survey) {
  const auto has_share = [&](HitKind kind) {
    const uint64_t hits = line.counts.hits(kind);
    return hits > 0 &&
           double(hits) / double(survey.totals.hits(kind)) >= threshold::kPerfListsShare;
  };
  return has_share(HitKind::kTotal) || has_share(HitKind::kPeer);
}

bool is_worth_listing(const Estimate& cost) {
  return cost.low > 0 &&
         (cost.percent >= threshold::kListedPercent || cost.high >= threshold::kListedIfPossible);
}

bool has_signs(const LineMoves& line) {
  const LineEvidence& evidence = *line.evidence;
  return evidence.meetings > 0 || line.is_confirmed ||
         (evidence.transfers() > 0 && line.cost.percent > 0);
}

}  // namespace

EvidenceList suspects_among(const std::vector<LineEvidence>& lines, const Survey& survey,
                            Selection& selection) {
  EvidenceList suspects;
  for (const LineEvidence& line : lines) {
    const bool is_hot = perf_would_list(line, survey);
    // Hot data that nobody writes stays cached, so HITMs tell of a writer that cannot be seen.
    const bool has_hidden_writer =
        line.may_hide_updates && is_hot && count_range(double(line.transfers())).low > 0;
    if (line.is_written() || has_hidden_writer || survey.totals.stores == 0) {
      suspects.push_back(&line);
    } else if (is_hot) {
      ++selection.read_only_lines;
    }
  }
  return suspects;
}

void select_causes(const std::vector<EvidenceList>& causes, const Survey& survey, bool show_all,
                   Selection& selection) {
  EvidenceList rest, too_slight;
  for (const EvidenceList& lines : causes) {
    CauseMoves cause = estimate_moves(lines, survey);
    Estimate unwatched;
    for (const LineMoves& line : cause.lines) unwatched += line.by_samples_alone;
    const bool costs_enough = is_worth_listing(cause.total());
    if (costs_enough) {
      cause.spread += estimate_seldom_used(lines, survey);
    } else {
      too_slight.insert(too_slight.end(), lines.begin(), lines.end());
    }
    if (!costs_enough && !show_all) cause.spread = {};
    std::erase_if(cause.lines, [&](const LineMoves& line) {
      const LineEvidence& evidence = *line.evidence;
      const bool is_proven = line.cost.low > 0 || (evidence.returns > 0 && line.cost.percent > 0);
      if (has_signs(line) &&
          (show_all || (costs_enough && (line.cost.percent > 0 || line.is_confirmed)) ||
           (is_proven && perf_would_list(evidence, survey)))) {
        return false;
      }
      selection.cleared_lines += is_worth_listing(unwatched) && line.cost.percent == 0 &&
                                 line.by_samples_alone.percent > 0;
      if (line.cost.high > 0 || evidence.meetings > 0) rest.push_back(&evidence);
      return true;
    });
    if (!cause.lines.empty()) selection.causes.push_back(std::move(cause));
  }
  // Each of many slight fights is too thin to tell from chance, but together they are not.
  selection.unlisted =
      estimate_moves(rest, survey).total() + estimate_seldom_used(too_slight, survey);
}

}  // namespace amdmem::analysis
