#include "analysis/contention/judge/selection.h"

#include <map>
#include <set>

#include "amdmem/base/percent.h"
#include "analysis/contention/judge/cost.h"
#include "analysis/contention/judge/rounds.h"
#include "analysis/contention/judge/sample_signs.h"
#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

bool costs_enough(const EvidenceList& lines, const Survey& survey) {
  const double met = met_percent(lines, survey), whole = sampled_percent(lines, survey);
  return met >= threshold::kMetPercent || (survey.is_ibs && whole >= threshold::kThinLinePercent &&
                                           met >= threshold::kThinLineMetShare * whole);
}

EvidenceList shown_by_samples(const EvidenceList& group, const Survey& survey, bool show_all) {
  EvidenceList proven;
  EvidenceList met;
  uint64_t transfers = 0;
  const bool mixes = survey.is_ibs && threads_mix(group);
  for (const LineEvidence* line : group) {
    if (hitms_show_contention(*line, mixes, survey)) {
      proven.push_back(line);
      transfers += line->transfers();
    } else if (line->meetings > 0) {
      met.push_back(line);
    }
  }
  if (!show_all && (transfers < threshold::kLeastEvents || !costs_enough(proven, survey))) {
    std::erase_if(proven,
                  [&](const LineEvidence* line) { return !perf_would_list(*line, survey); });
  }
  if (show_all || (costs_enough(met, survey) && addresses_show_contention(met, survey)))
    proven.insert(proven.end(), met.begin(), met.end());
  return proven;
}

// Each random pick stands for an equal part of its instruction's samples.
double spread_percent(const EvidenceList& confirmed, const Survey& survey) {
  std::map<uint64_t, uint64_t> picks;  // by instruction
  size_t lines_picked = 0;
  for (const LineEvidence* line : confirmed) {
    bool was_picked = false;
    for (const LineRound& round : line->rounds) {
      if (round.picked_by == 0 || judge_round(round) < RoundOutcome::kAlternates) continue;
      ++picks[round.picked_by];
      was_picked = true;
    }
    lines_picked += was_picked;
  }
  if (lines_picked < threshold::kLinesThatSpeakForMore) return 0;
  double percent = 0;
  for (const auto& [ip, count] : picks) {
    const Survey::Picked& picked = survey.picked.at(ip);
    percent += percent_of(picked.samples * count, survey.time_samples() * picked.rounds);
  }
  return percent;
}

}  // namespace

EvidenceList suspects_among(const std::vector<LineEvidence>& lines, const Survey& survey,
                            Selection& selection) {
  EvidenceList suspects;
  for (const LineEvidence& line : lines) {
    if (is_written(line) || has_hidden_writer(line, survey) || survey.totals.stores == 0) {
      suspects.push_back(&line);
    } else if (perf_would_list(line, survey)) {
      ++selection.read_only_lines;
    }
  }
  return suspects;
}

void select_lines(const EvidenceList& group, const Survey& survey, bool show_all,
                  Selection& selection) {
  std::vector<uint32_t> near_meetings;
  for (const LineEvidence* line : group) {
    for (const uint32_t round : line->rounds_near_meetings) insert_id(near_meetings, round);
  }
  EvidenceList confirmed;
  RoundTally all, of_confirmed;
  std::map<const LineEvidence*, RoundTally> tallies;
  for (const LineEvidence* line : group) {
    if (line->rounds.empty()) continue;
    const RoundTally tally = tallies[line] = tally_rounds(*line, near_meetings);
    all += tally;
    if (!tally.confirms()) continue;
    confirmed.push_back(line);
    of_confirmed += tally;
  }

  Cause cause;
  const EvidenceList sampled = shown_by_samples(group, survey, show_all);
  for (const LineEvidence* line : sampled) {
    const RoundTally own = tallies.contains(line) ? tallies[line] : RoundTally{};
    // A line that was watched too little is like the others of its cause.
    const bool is_cleared =
        own.clears(line->transfers() > 0) || (!own.confirms() && all.clears(line->transfers() > 0));
    selection.cleared_lines += is_cleared && !show_all;
    if (!is_cleared || show_all) cause.lines.push_back({line, own.confirms()});
  }
  cause.needs_watchpoints = cause.lines.empty();

  const double spread = spread_percent(confirmed, survey);
  const double percent =
      std::max(spread, sampled_percent(confirmed, survey) * of_confirmed.alternating_share());
  const bool is_dense = of_confirmed.dense * 2 > of_confirmed.alternating;
  if (!cause.lines.empty() || show_all ||
      percent >= (is_dense ? threshold::kDenselyConfirmedPercent : threshold::kConfirmedPercent)) {
    const std::set<const LineEvidence*> listed(sampled.begin(), sampled.end());
    for (const LineEvidence* line : confirmed) {
      if (!listed.contains(line)) cause.lines.push_back({line, true});
    }
  }
  if (cause.lines.empty()) return;
  // A few picks make a rough estimate, so it is used only where most of the lines went unseen.
  EvidenceList seen;
  for (const Cause::Line& line : cause.lines) seen.push_back(line.evidence);
  const double direct = sampled_percent(seen, survey);
  cause.spread_percent = spread > 2 * direct ? spread - direct : 0;
  selection.causes.push_back(std::move(cause));
}

}  // namespace amdmem::analysis
