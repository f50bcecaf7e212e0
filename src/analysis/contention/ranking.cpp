#include "analysis/contention/ranking.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace amdmem::analysis {
namespace {

void add_missing(std::vector<std::string>& sorted, const std::vector<std::string>& more) {
  sorted.insert(sorted.end(), more.begin(), more.end());
  std::sort(sorted.begin(), sorted.end());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
}

}  // namespace

void rank(SharingReport& report, std::optional<HitKind> rank_by) {
  const auto hits = [&](const CacheLine& line) { return rank_by ? line.counts.hits(*rank_by) : 0; };
  std::vector<uint32_t> order(report.lines.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](uint32_t first, uint32_t second) {
    const CacheLine& a = report.lines[first];
    const CacheLine& b = report.lines[second];
    // A share of latency and a share of samples do not compare, so proof comes first.
    return std::tuple(hits(b), b.proven_by_hitm, b.cost_percent, a.address, a.pid) <
           std::tuple(hits(a), a.proven_by_hitm, a.cost_percent, b.address, b.pid);
  });
  std::vector<CacheLine> ranked;
  std::vector<uint32_t> new_index(order.size());
  for (const uint32_t index : order) {
    new_index[index] = ranked.size();
    ranked.push_back(std::move(report.lines[index]));
  }
  report.lines = std::move(ranked);

  for (Finding& finding : report.findings) {
    for (uint32_t& line : finding.lines) line = new_index[line];
    std::sort(finding.lines.begin(), finding.lines.end());
  }
  const auto weight = [&](const Finding& finding) {
    uint64_t total = 0;
    for (const uint32_t line : finding.lines) total += hits(report.lines[line]);
    return std::tuple(total, report.lines[finding.lines.front()].proven_by_hitm,
                      finding.cost_percent, ~finding.lines.front());
  };
  std::sort(report.findings.begin(), report.findings.end(),
            [&](const Finding& a, const Finding& b) { return weight(a) > weight(b); });
}

void join_findings(std::vector<Finding>& findings,
                   bool (*belong_together)(const Finding&, const Finding&)) {
  std::vector<Finding> joined;
  for (Finding& finding : findings) {
    const auto earlier = std::find_if(joined.begin(), joined.end(), [&](const Finding& other) {
      return belong_together(other, finding);
    });
    if (earlier == joined.end()) {
      joined.push_back(std::move(finding));
      continue;
    }
    earlier->lines.insert(earlier->lines.end(), finding.lines.begin(), finding.lines.end());
    earlier->cost_percent += finding.cost_percent;
    earlier->confidence = std::max(earlier->confidence, finding.confidence);
    earlier->signs += finding.signs;
    earlier->needs_watchpoints = earlier->needs_watchpoints && finding.needs_watchpoints;
    add_missing(earlier->fields, finding.fields);
    add_missing(earlier->functions, finding.functions);
  }
  findings = std::move(joined);
}

}  // namespace amdmem::analysis
