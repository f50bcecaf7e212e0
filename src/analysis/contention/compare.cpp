#include <algorithm>
#include <set>

#include "amdmem/analysis/session.h"
#include "analysis/contention/judge/limits.h"
#include "analysis/contention/ranking.h"

namespace amdmem::analysis {
namespace {

size_t in_common(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  return std::count_if(a.begin(), a.end(), [&](const std::string& name) {
    return std::binary_search(b.begin(), b.end(), name);
  });
}

bool has_false_sharing(const Finding& finding) {
  return finding.verdict == Verdict::kFalseSharing || finding.verdict == Verdict::kMixed;
}

// Shares of different things cannot be added.
bool can_merge(const Finding& a, const Finding& b) {
  return a.verdict == b.verdict && a.cost_basis == b.cost_basis && same_cause(a, b);
}

// How much a recording has of what such a cost is a share of.
double weight_of(const SharingReport& report, CostBasis basis) {
  if (basis == CostBasis::kLoadLatency) return double(report.totals.latency);
  const bool samples_time = report.source == source_name(SourceKind::kSoftware);
  return samples_time == (basis == CostBasis::kCpuTime) ? double(report.samples) : 0;
}

double share_of(const SharingReport& part, const std::vector<SharingReport>& parts,
                CostBasis basis) {
  double total = 0;
  for (const SharingReport& other : parts) total += weight_of(other, basis);
  return weight_of(part, basis) > 0 ? weight_of(part, basis) / total : 1;
}

}  // namespace

bool same_cause(const Finding& a, const Finding& b) {
  // Padding that turns false sharing into true sharing has fixed one thing and bared another.
  if (has_false_sharing(a) != has_false_sharing(b)) return false;
  const bool same_code = in_common(a.functions, b.functions) > 0;
  if (a.identity.empty() || b.identity.empty()) return a.identity == b.identity && same_code;
  const bool same_fields = in_common(a.fields, b.fields) > 0;
  // A line of separate variables gains and loses neighbours from build to build.
  const auto has_all = [](const Finding& whole, const Finding& part) {
    return std::includes(whole.identity.begin(), whole.identity.end(), part.identity.begin(),
                         part.identity.end());
  };
  if (a.identity != b.identity) return (has_all(a, b) || has_all(b, a)) && same_code;
  return same_fields || a.fields.empty() || b.fields.empty();
}

SharingReport find_sharing(const Sessions& sessions, const SharingOptions& options) {
  if (sessions.size() == 1) return find_sharing(*sessions.front(), options);
  std::vector<SharingReport> parts;
  for (const auto& session : sessions) parts.push_back(find_sharing(*session, options));

  SharingReport merged{.source = parts.front().source, .line_size = parts.front().line_size};
  merged.matrices = parts.front().matrices;
  if (merged.matrices) merged.notes.push_back({Note::Kind::kMatricesOfFirstInput});
  for (uint32_t input = 0; input < parts.size(); ++input) {
    SharingReport& part = parts[input];
    if (part.source != merged.source) merged.source = "other";
    merged.line_size = std::max(merged.line_size, part.line_size);
    merged.sees_hitm = merged.sees_hitm || part.sees_hitm;
    merged.sees_latency = merged.sees_latency || part.sees_latency;
    merged.samples += part.samples;
    merged.lost += part.lost;
    merged.time_samples += part.time_samples;
    // One recording that can decide is enough to say that something was looked for.
    if (input == 0 || !part.undecided) merged.undecided = part.undecided;
    merged.totals += part.totals;
    for (const Note& note : part.notes) {
      if (std::count(merged.notes.begin(), merged.notes.end(), note) == 0)
        merged.notes.push_back(note);
    }
    for (Finding& finding : part.findings) {
      const double share = share_of(part, parts, finding.cost_basis);
      for (uint32_t& line : finding.lines) {
        part.lines[line].cost_percent *= share;
        line += merged.lines.size();
      }
      finding.cost_percent *= share;
      merged.findings.push_back(std::move(finding));
    }
    for (CacheLine& line : part.lines) {
      line.input = input;
      merged.lines.push_back(std::move(line));
    }
  }
  join_findings(merged.findings, can_merge);
  for (Finding& finding : merged.findings) {
    std::set<uint32_t> inputs;
    for (const uint32_t line : finding.lines) inputs.insert(merged.lines[line].input);
    finding.recordings = inputs.size();
  }
  rank(merged, options.rank_by);
  return merged;
}

SharingDiff compare_sharing(SharingReport before, SharingReport after) {
  SharingDiff diff{std::move(before), std::move(after)};
  const std::vector<Finding>& earlier = diff.before.findings;
  std::vector<bool> is_matched(earlier.size());
  for (uint32_t index = 0; index < diff.after.findings.size(); ++index) {
    const Finding& finding = diff.after.findings[index];
    std::optional<uint32_t> best;
    const auto likeness = [&](uint32_t candidate) {
      return std::tuple(!is_matched[candidate],
                        in_common(earlier[candidate].fields, finding.fields),
                        in_common(earlier[candidate].functions, finding.functions));
    };
    for (uint32_t candidate = 0; candidate < earlier.size(); ++candidate) {
      if (!same_cause(earlier[candidate], finding)) continue;
      if (!best || likeness(candidate) > likeness(*best)) best = candidate;
    }
    if (best) {
      is_matched[*best] = true;
      diff.kept.emplace_back(*best, index);
    } else {
      (could_show(diff.before, finding, diff.after) ? diff.added : diff.unclear_after)
          .push_back(index);
    }
  }
  for (uint32_t index = 0; index < earlier.size(); ++index) {
    const auto is_like = [&](const Finding& finding) {
      return same_cause(earlier[index], finding);
    };
    if (std::none_of(diff.after.findings.begin(), diff.after.findings.end(), is_like)) {
      (could_show(diff.after, earlier[index], diff.before) ? diff.gone : diff.unclear_before)
          .push_back(index);
    }
  }
  return diff;
}

}  // namespace amdmem::analysis
