#include "amdmem/base/error.h"
#include "amdmem/render/sharing.h"
#include "sharing_commands.h"

namespace amdmem::cli {

std::vector<std::string> gate_kinds(bool with_loops) {
  std::vector<std::string> kinds{"false-sharing", "true-sharing", "contention"};
  if (with_loops) {
    for (std::string& kind : analysis::loop_kind_names()) kinds.push_back(std::move(kind));
  }
  kinds.emplace_back("any");
  return kinds;
}

Gate::Gate(const GateOptions& options) {
  if (options.fail_on) {
    rule_ = {*options.fail_on};
    if (options.min_cost.given()) rule_->limit = options.min_cost.value_or(0);
  } else if (options.min_cost.given()) {
    throw UsageError("--min-cost does nothing without --fail-on", "add --fail-on false-sharing");
  }
}

ExitStatus Gate::tell(const analysis::GateResult& result, Console& console) const {
  using Outcome = analysis::GateResult::Outcome;
  if (result.outcome == Outcome::kPasses) return kSuccess;
  console.out.flush();
  console.diagnostics.note(fmt::format("--fail-on {}: {}", rule_->kind, render::gate_text(result)));
  return result.outcome == Outcome::kFails ? kGateTripped : kGateUndecided;
}

}  // namespace amdmem::cli
