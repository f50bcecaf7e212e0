#include <algorithm>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "sharing_commands.h"

namespace amdmem::cli {

using analysis::Verdict;

std::vector<Option> Gate::options(std::string_view which_findings) {
  return {
      {"fail-on",
       0,
       "KIND",
       fmt::format("exit 3 on {} of this kind; a mixed one is of both", which_findings),
       Completion::kChoice,
       {"false-sharing", "true-sharing", "any"}},
      {"min-cost", 0, "PERCENT", "with --fail-on, overlook findings that cost less"},
  };
}

Gate::Gate(const Arguments& arguments)
    : kind_(arguments.text("fail-on")), min_cost_(arguments.decimal("min-cost").value_or(0)) {
  if (!kind_ && arguments.has("min-cost")) {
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
