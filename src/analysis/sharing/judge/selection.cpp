#include "analysis/sharing/judge/selection.h"

#include <map>
#include <numeric>
#include <tuple>

#include "amdmem/base/percent.h"

namespace amdmem::analysis {
namespace {

// Sharing that slows a program by a third shows in 1% to 4% of its samples, and innocent programs
// show hundredths of that.
constexpr double kMinCostPercent = 0.3;
// Fewer meetings than this can be chance, however short the recording.
constexpr uint64_t kMinEvents = 6;
// perf lists a line that has this share of the hits.
constexpr uint64_t kListedPerMille = 1;

using Lines = std::vector<const LineEvidence*>;

struct ThreadUse {
  uint64_t turns = 0, stays = 0;
  uint64_t lines_with_turns = 0;
  const LineEvidence* latest_with_turns = nullptr;
  uint64_t first_time = UINT64_MAX, last_time = 0;
  bool writes = false;
};
using ThreadUses = std::map<uint32_t, ThreadUse>;

void add_uses(const LineEvidence& line, ThreadUses& uses) {
  for (const AccessRow& row : line.rows) {
    ThreadUse& use = uses[row.tid];
    use.turns += row.turns;
    use.stays += row.stays;
    if (row.turns > 0 && std::exchange(use.latest_with_turns, &line) != &line)
      ++use.lines_with_turns;
    use.first_time = std::min(use.first_time, row.first_time);
    use.last_time = std::max(use.last_time, row.last_time);
    use.writes = use.writes || row.writes;
  }
}

// A thread in a fight finds the line last used by another about as often as by itself. One that
// is handed the line for a phase finds that once, and itself for the rest of the phase.
uint64_t interleaved_turns(const ThreadUses& uses) {
  uint64_t turns = 0;
  for (const auto& [tid, use] : uses) {
    // A line's first turn is why it is looked at, and so says nothing.
    const uint64_t further_turns = use.turns - use.lines_with_turns;
    if (use.turns >= use.stays || further_turns * 10 >= use.stays * 3) turns += use.turns;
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

uint64_t transfers_in(const AccessCounts& counts) { return counts.hitm() + counts.peer_hits; }

bool is_written(const LineEvidence& line) {
  return std::any_of(line.rows.begin(), line.rows.end(),
                     [](const AccessRow& row) { return row.writes; });
}

// Each hand-over of a line explains one HITM; contention is what that leaves unexplained.
bool hitms_show_contention(const LineEvidence& line, bool stores_are_sampled) {
  const uint64_t transfers = transfers_in(line.counts);
  if (transfers == 0 || (stores_are_sampled && !is_written(line))) return false;
  ThreadUses uses;
  add_uses(line, uses);
  if (uses.size() < 2 || line.cpus.size() == 1) return false;
  if (line.returns > 0 || interleaved_turns(uses) > 0) return true;
  uint64_t turns = 0;
  for (const auto& [tid, use] : uses) turns += use.turns;
  return transfers > turns + uses.size() || (turns == 0 && a_writer_overlaps_another(uses));
}

bool addresses_show_contention(const Lines& lines, const Survey& survey) {
  ThreadUses uses;
  AccessCounts counts;
  uint64_t returns = 0;
  for (const LineEvidence* line : lines) {
    add_uses(*line, uses);
    counts += line->counts;
    returns += line->returns;
  }
  // Where HITMs can be seen, loads without any speak against. Stores never report them.
  if (transfers_in(survey.totals) > 0 && counts.loads * 10 > counts.stores) return false;
  return std::max(returns, interleaved_turns(uses)) >= kMinEvents;
}

// Lines have one cause if the same instruction writes them, and they lie in the same variable,
// in blocks from the same allocation site, or in the same kind of nameless memory.
std::vector<Lines> group_by_cause(const Lines& lines, symbols::Symbolizer& symbolizer) {
  std::vector<size_t> parent(lines.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](size_t index) {
    while (parent[index] != index) index = parent[index] = parent[parent[index]];
    return index;
  };
  using Cause = std::tuple<uint64_t, uint64_t, uint64_t, uint64_t>;
  std::map<Cause, size_t> first_line_of;
  for (size_t index = 0; index < lines.size(); ++index) {
    const LineEvidence& line = *lines[index];
    const bool written = is_written(line);
    std::map<uint64_t, std::pair<const AccessRow*, uint64_t>> by_code;
    uint64_t total = 0;
    for (const AccessRow& row : line.rows) {
      if (written && !row.writes) continue;
      auto& [example, count] = by_code[row.code.address];
      if (example == nullptr || row.meetings > example->meetings) example = &row;
      count += row.counts.accesses();
      total += row.counts.accesses();
    }
    for (const auto& [ip, use] : by_code) {
      const AccessRow& row = *use.first;
      if (use.second * 10 < total) continue;
      const auto variable =
          symbolizer.symbol_at({line.place.mapping, line.place.address + row.offset});
      const symbols::Mapping* code = row.code.mapping;
      const Cause cause{variable ? variable->id() + 1 : 0, row.block ? row.block.stack + 1 : 0,
                        code ? code->object : 0, code ? code->offset_of(ip) : ip};
      parent[root(index)] = root(first_line_of.try_emplace(cause, index).first->second);
    }
  }
  std::map<size_t, Lines> by_root;
  for (size_t index = 0; index < lines.size(); ++index)
    by_root[root(index)].push_back(lines[index]);
  std::vector<Lines> groups;
  for (auto& entry : by_root) groups.push_back(std::move(entry.second));
  return groups;
}

double total_cost(const Lines& lines, const Survey& survey) {
  double percent = 0;
  for (const LineEvidence* line : lines) percent += cost_of(*line, survey).percent;
  return percent;
}

bool perf_would_list(const LineEvidence& line, const Survey& survey) {
  const auto has_share = [&](HitKind kind) {
    const uint64_t hits = line.counts.hits(kind);
    return hits > 0 && hits * 1000 >= survey.totals.hits(kind) * kListedPerMille;
  };
  return has_share(HitKind::kTotal) || has_share(HitKind::kPeer);
}

Lines worth_listing(const Lines& group, const Survey& survey, bool show_all) {
  Lines proven;
  Lines met;
  uint64_t transfers = 0;
  for (const LineEvidence* line : group) {
    if (hitms_show_contention(*line, survey.totals.stores > 0)) {
      proven.push_back(line);
      transfers += transfers_in(line->counts);
    } else if (line->meetings > 0) {
      met.push_back(line);
    }
  }
  if (!show_all && (transfers < kMinEvents || total_cost(proven, survey) < kMinCostPercent)) {
    std::erase_if(proven,
                  [&](const LineEvidence* line) { return !perf_would_list(*line, survey); });
  }
  if (show_all ||
      (total_cost(met, survey) >= kMinCostPercent && addresses_show_contention(met, survey))) {
    proven.insert(proven.end(), met.begin(), met.end());
  }
  return proven;
}

}  // namespace

Cost cost_of(const LineEvidence& line, const Survey& survey) {
  if (survey.ticks > 0) {
    return {percent_of(line.contended_shares, survey.ticks * kSharesPerSample),
            CostBasis::kCpuTime};
  }
  if (line.contended_latency > 0 && survey.totals.latency > 0) {
    return {percent_of(line.contended_latency, survey.totals.latency), CostBasis::kLoadLatency};
  }
  return {percent_of(line.contended_shares, survey.samples * kSharesPerSample),
          CostBasis::kSamples};
}

Selection select_lines(const std::vector<LineEvidence>& lines, const Survey& survey,
                       symbols::Symbolizer& symbolizer, bool show_all) {
  Selection selection;
  Lines suspects;
  for (const LineEvidence& line : lines) {
    if (survey.totals.stores == 0 || is_written(line)) {
      suspects.push_back(&line);
    } else if (perf_would_list(line, survey)) {
      ++selection.read_only_lines;
    }
  }
  for (const Lines& group : group_by_cause(suspects, symbolizer)) {
    Lines listed = worth_listing(group, survey, show_all);
    if (!listed.empty()) selection.causes.push_back(std::move(listed));
  }
  return selection;
}

}  // namespace amdmem::analysis
