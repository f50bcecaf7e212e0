#include <algorithm>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "sharing_commands.h"

namespace amdmem::cli {

using analysis::Verdict;

Gate::Gate(const GateOptions& options)
    : kind_(options.fail_on), min_cost_(options.min_cost.value_or(0)) {
  if (!kind_ && options.min_cost.given()) {
    throw UsageError("--min-cost does nothing without --fail-on", "add --fail-on false-sharing");
  }
}

ExitStatus Gate::check(const std::vector<analysis::Finding>& findings, Console& console) const {
  if (!kind_) return kSuccess;
  const size_t count =
      std::count_if(findings.begin(), findings.end(), [&](const analysis::Finding& finding) {
        return finding.cost_percent >= min_cost_ &&
               (kind_ == "any" || finding.verdict == Verdict::kMixed ||
                kind_ == verdict_name(finding.verdict));
      });
  if (count == 0) return kSuccess;
  console.out.flush();
  console.diagnostics.note(
      fmt::format("--fail-on {}: tripped by {}", *kind_, counted(count, "finding")));
  return kGateTripped;
}

}  // namespace amdmem::cli
