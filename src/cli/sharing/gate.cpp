#include <algorithm>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "amdmem/render/sharing.h"
#include "sharing_commands.h"

namespace amdmem::cli {

using analysis::Verdict;

Gate::Gate(const GateOptions& options)
    : kind_(options.fail_on), min_cost_(options.min_cost.value_or(0)) {
  if (!kind_ && options.min_cost.given()) {
    throw UsageError("--min-cost does nothing without --fail-on", "add --fail-on false-sharing");
  }
}

size_t Gate::count(const std::vector<analysis::Finding>& findings, Verdict also) const {
  return std::count_if(findings.begin(), findings.end(), [&](const analysis::Finding& finding) {
    return finding.best_known_cost() >= min_cost_ &&
           (kind_ == "any" || finding.verdict == also || finding.verdict == Verdict::kMixed ||
            kind_ == verdict_name(finding.verdict));
  });
}

ExitStatus Gate::check(const GateEvidence& evidence, Console& console) const {
  if (!kind_) return kSuccess;
  const auto tell = [&](ExitStatus status, const std::string& text) {
    console.out.flush();
    console.diagnostics.note(fmt::format("--fail-on {}: {}", *kind_, text));
    return status;
  };
  if (const size_t tripping = count(evidence.findings, Verdict::kMixed))
    return tell(kGateTripped, "tripped by " + counted(tripping, "finding"));
  if (evidence.undecided)
    return tell(kGateUndecided, "cannot decide. " + render::note_text(*evidence.undecided));
  if (count(evidence.findings, Verdict::kUnknown) > 0)
    return tell(kGateUndecided, "cannot decide. There is contention of an unknown kind.");
  if (count(evidence.unclear, Verdict::kUnknown) > 0) {
    return tell(
        kGateUndecided,
        "cannot decide. The earlier recording is too thin to say whether a finding is new.");
  }
  return kSuccess;
}

}  // namespace amdmem::cli
