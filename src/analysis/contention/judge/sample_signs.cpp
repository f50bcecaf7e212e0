#include "analysis/contention/judge/sample_signs.h"

#include <map>
#include <set>

#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

struct ThreadUse {
  uint64_t samples = 0, turns = 0, stays = 0;
  uint64_t lines_with_turns = 0;
  const LineEvidence* latest_with_turns = nullptr;
  uint64_t first_time = UINT64_MAX, last_time = 0;
  bool writes = false;
};
using ThreadUses = std::map<uint32_t, ThreadUse>;

ThreadUses uses_of(const EvidenceList& lines) {
  ThreadUses uses;
  for (const LineEvidence* line : lines) {
    for (const AccessRow& row : line->rows) {
      if (row.counts.accesses() == 0) continue;
      ThreadUse& use = uses[row.tid];
      use.samples += row.counts.accesses();
      use.turns += row.turns;
      use.stays += row.stays;
      if (row.turns > 0 && std::exchange(use.latest_with_turns, line) != line)
        ++use.lines_with_turns;
      use.first_time = std::min(use.first_time, row.first_time);
      use.last_time = std::max(use.last_time, row.last_time);
      use.writes = use.writes || row.writes;
    }
  }
  return uses;
}

// A thread in a fight finds the line last used by another about as often as by itself. One that
// is handed the line for a phase finds that once, and itself for the rest of the phase.
uint64_t interleaved_turns(const ThreadUses& uses) {
  uint64_t turns = 0;
  for (const auto& [tid, use] : uses) {
    // A line's first turn is why it is looked at, and so says nothing.
    const auto further_turns = double(use.turns - use.lines_with_turns);
    if (use.turns >= use.stays || further_turns >= threshold::kTurnsPerStay * double(use.stays))
      turns += use.turns;
  }
  return turns;
}

bool a_writer_overlaps_another(const ThreadUses& uses) {
  for (const auto& [writer_tid, writer] : uses) {
    if (!writer.writes) continue;
    for (const auto& [tid, use] : uses) {
      if (tid != writer_tid && use.first_time <= writer.last_time &&
          writer.first_time <= use.last_time) {
        return true;
      }
    }
  }
  return false;
}

// A thread that loads what it has itself just stored is served by its own core, with no HITM.
uint64_t loads_of_others_data(const LineEvidence& line) {
  std::set<uint32_t> writers;
  for (const AccessRow& row : line.rows) {
    if (row.writes) writers.insert(row.tid);
  }
  uint64_t loads = 0;
  for (const AccessRow& row : line.rows) loads += writers.contains(row.tid) ? 0 : row.counts.loads;
  return loads;
}

}  // namespace

bool is_written(const LineEvidence& line) {
  return std::any_of(line.rows.begin(), line.rows.end(),
                     [](const AccessRow& row) { return row.writes; });
}

bool perf_would_list(const LineEvidence& line, const Survey& survey) {
  const auto has_share = [&](HitKind kind) {
    const uint64_t hits = line.counts.hits(kind);
    return hits > 0 &&
           double(hits) / double(survey.totals.hits(kind)) >= threshold::kPerfListsShare;
  };
  return has_share(HitKind::kTotal) || has_share(HitKind::kPeer);
}

bool has_hidden_writer(const LineEvidence& line, const Survey& survey) {
  const uint64_t transfers = line.transfers();
  return line.may_hide_updates && transfers >= threshold::kLeastEvents &&
         double(transfers) >= threshold::kHiddenWriterHitmShare * double(line.counts.loads) &&
         perf_would_list(line, survey) && threads_mix({&line});
}

bool threads_mix(const EvidenceList& lines) {
  SamplePairs closest, close;
  double all_pairs = 0, changes_by_chance = 0;
  for (const LineEvidence* line : lines) {
    closest += line->within_window;
    close += line->within_mixing_window;
    double samples = 0, squares = 0;
    for (const auto& [tid, use] : uses_of({line})) {
      samples += double(use.samples);
      squares += double(use.samples) * double(use.samples);
    }
    if (samples == 0) continue;
    all_pairs += samples - 1;
    changes_by_chance += samples - squares / samples;
  }
  const auto is_mixed = [&](const SamplePairs& pairs) {
    return double(pairs.changes) * all_pairs >=
           threshold::kMixingShare * double(pairs.count) * changes_by_chance;
  };
  return close.changes >= threshold::kLeastEvents && is_mixed(close) &&
         (closest.count < threshold::kPairsThatDecide || is_mixed(closest));
}

bool hitms_show_contention(const LineEvidence& line, bool cause_mixes, const Survey& survey) {
  if (line.transfers() == 0) return false;
  const ThreadUses uses = uses_of({&line});
  if (uses.size() < 2 || line.cpus.size() == 1) return false;
  if (line.returns > 0) return true;
  // IBS also sets HitM on a line that its own core dirtied, so only time can show a rival.
  if (survey.is_ibs) return cause_mixes || threads_mix({&line});
  uint64_t turns = 0;
  for (const auto& [tid, use] : uses) turns += use.turns;
  // Each hand-over of a line explains one HITM; contention is what that leaves unexplained.
  return interleaved_turns(uses) > 0 || line.transfers() > turns + uses.size() ||
         (turns == 0 && a_writer_overlaps_another(uses));
}

bool addresses_show_contention(const EvidenceList& lines, const Survey& survey) {
  uint64_t returns = 0, foreign_loads = 0, writes = 0;
  for (const LineEvidence* line : lines) {
    returns += line->returns;
    foreign_loads += loads_of_others_data(*line);
    for (const AccessRow& row : line->rows) writes += row.writes ? row.counts.accesses() : 0;
  }
  if (survey.totals.hitm() + survey.totals.peer_hits > 0 &&
      foreign_loads >= threshold::kLeastEvents &&
      double(foreign_loads) > threshold::kLoadsThatNeedHitms * double(writes)) {
    return false;
  }
  return std::max(returns, interleaved_turns(uses_of(lines))) >= threshold::kLeastEvents;
}

}  // namespace amdmem::analysis
