#include "analysis/findings/ranking.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace amdmem::analysis {
namespace {

template <class Item>
void add_missing(std::vector<Item>& items, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
  }
}

void absorb(Contention& total, const Contention& part) {
  total.lines.insert(total.lines.end(), part.lines.begin(), part.lines.end());
  total.confidence = std::max(total.confidence, part.confidence);
  total.signs += part.signs;
  total.needs_watchpoints = total.needs_watchpoints && part.needs_watchpoints;
}

}  // namespace

void rank(FindingReport& report, std::optional<HitKind> rank_by) {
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
    if (Contention* contention = finding.contention()) {
      for (uint32_t& line : contention->lines) line = new_index[line];
      std::sort(contention->lines.begin(), contention->lines.end());
    }
  }
  const auto weight = [&](const Finding& finding) {
    uint64_t total = 0;
    uint32_t worst_line = UINT32_MAX;
    if (const Contention* contention = finding.contention()) {
      for (const uint32_t line : contention->lines) total += hits(report.lines[line]);
      worst_line = contention->lines.front();
    }
    return std::tuple(total, finding.saving().percent, finding.share.percent, ~worst_line);
  };
  std::stable_sort(report.findings.begin(), report.findings.end(),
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
    if (Contention* contention = earlier->contention()) absorb(*contention, *finding.contention());
    earlier->share.percent += finding.share.percent;
    if (earlier->estimate) *earlier->estimate += finding.saving();
    add_missing(earlier->rows, finding.rows);
    add_missing(earlier->inputs, finding.inputs);
    add_missing(earlier->data.fields, finding.data.fields);
    add_missing(earlier->data.members, finding.data.members);
    std::sort(earlier->data.members.begin(), earlier->data.members.end());
    add_missing(earlier->code.functions, finding.code.functions);
  }
  findings = std::move(joined);
}

}  // namespace amdmem::analysis
