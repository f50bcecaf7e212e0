#include <algorithm>
#include <tuple>

#include "amdmem/analysis/finding_report.h"
#include "analysis/contention/judge/limits.h"

namespace amdmem::analysis {
namespace {

size_t in_common(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  return std::count_if(a.begin(), a.end(), [&](const std::string& name) {
    return std::find(b.begin(), b.end(), name) != b.end();
  });
}

}  // namespace

FindingDiff compare_findings(FindingReport before, FindingReport after) {
  FindingDiff diff{std::move(before), std::move(after)};
  const std::vector<Finding>& earlier = diff.before.findings;
  std::vector<bool> is_matched(earlier.size());
  for (uint32_t index = 0; index < diff.after.findings.size(); ++index) {
    const Finding& finding = diff.after.findings[index];
    std::optional<uint32_t> best;
    const auto likeness = [&](uint32_t candidate) {
      return std::tuple(!is_matched[candidate],
                        in_common(earlier[candidate].data.members, finding.data.members),
                        in_common(earlier[candidate].code.functions, finding.code.functions));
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
