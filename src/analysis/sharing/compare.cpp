#include <fmt/core.h>

#include <set>

#include "amdmem/analysis/session.h"
#include "analysis/sharing/naming/labels.h"
#include "analysis/sharing/ranking.h"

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

bool same_cause_and_verdict(const Finding& a, const Finding& b) {
  return a.verdict == b.verdict && same_cause(a, b);
}

// What a recording weighs among others, in the unit that its costs are shares of.
double weight_of(const SharingReport& report, bool by_latency) {
  return double(by_latency ? report.totals.latency : report.samples);
}

}  // namespace

bool same_cause(const Finding& a, const Finding& b) {
  // Padding that turns false sharing into true sharing has fixed one thing and bared another.
  if (has_false_sharing(a) != has_false_sharing(b)) return false;
  const bool same_code = in_common(a.functions, b.functions) > 0;
  if (a.identity.empty() || b.identity.empty()) return a.identity == b.identity && same_code;
  const bool same_fields = in_common(a.fields, b.fields) > 0;
  // A line of separate variables gains and loses neighbours from build to build.
  const auto names = [](const Finding& finding) { return ", " + finding.identity + ", "; };
  const bool one_has_the_other =
      names(a).find(names(b)) != std::string::npos || names(b).find(names(a)) != std::string::npos;
  if (a.identity != b.identity) return one_has_the_other && same_code;
  return same_fields || a.fields.empty() || b.fields.empty();
}

SharingReport find_sharing(const Sessions& sessions, const SharingOptions& options) {
  if (sessions.size() == 1) return find_sharing(*sessions.front(), options);
  std::vector<SharingReport> parts;
  for (const auto& session : sessions) parts.push_back(find_sharing(*session, options));
  const bool by_latency = std::all_of(parts.begin(), parts.end(),
                                      [](const SharingReport& part) { return part.sees_latency; });
  double total_weight = 0;
  for (const SharingReport& part : parts) total_weight += weight_of(part, by_latency);

  SharingReport merged{.source = parts.front().source, .line_size = parts.front().line_size};
  merged.matrices = parts.front().matrices;
  if (merged.matrices) merged.notes.emplace_back("The matrices are of the first recording alone.");
  for (uint32_t input = 0; input < parts.size(); ++input) {
    SharingReport& part = parts[input];
    const double share = total_weight > 0 ? weight_of(part, by_latency) / total_weight : 0;
    if (part.source != merged.source) merged.source = "other";
    merged.line_size = std::max(merged.line_size, part.line_size);
    merged.sees_hitm = merged.sees_hitm || part.sees_hitm;
    merged.sees_latency = merged.sees_latency || part.sees_latency;
    merged.samples += part.samples;
    merged.lost += part.lost;
    merged.totals += part.totals;
    for (const std::string& note : part.notes) add_distinct(merged.notes, note);
    for (Finding& finding : part.findings) {
      for (uint32_t& line : finding.lines) line += merged.lines.size();
      finding.cost_percent *= share;
      merged.findings.push_back(std::move(finding));
    }
    for (CacheLine& line : part.lines) {
      line.input = input;
      line.cost_percent *= share;
      merged.lines.push_back(std::move(line));
    }
  }
  join_findings(merged.findings, same_cause_and_verdict);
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
      diff.added.push_back(index);
    }
  }
  for (uint32_t index = 0; index < earlier.size(); ++index) {
    const auto is_like = [&](const Finding& finding) {
      return same_cause(earlier[index], finding);
    };
    if (std::none_of(diff.after.findings.begin(), diff.after.findings.end(), is_like)) {
      diff.gone.push_back(index);
    }
  }
  return diff;
}

}  // namespace amdmem::analysis
