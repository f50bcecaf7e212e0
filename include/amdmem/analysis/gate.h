#pragma once

#include <optional>
#include <string>

#include "amdmem/analysis/finding_report.h"

// Whether a recording passes a limit. It goes by ranges, so that noise can move a result between
// "cannot decide" and its neighbours, but not between passing and failing.
namespace amdmem::analysis {

struct GateRule {
  std::string kind;             // a finding's; or "contention", or "any"
  std::optional<double> limit;  // percent saved. Without one, any listed finding fails
};

struct GateResult {
  enum class Outcome {
    kPasses,
    kFails,        // by `count` findings
    kCannotShow,   // for the reason in `note`
    kStraddles,    // `range` has the limit inside it
    kUnlisted,     // what was left out adds up to `range`
    kTooCoarse,    // a saving of `range` could have gone unseen
    kUnknownKind,  // of contention
    kMayBeOld,     // the earlier recording could not have shown a finding
  };

  Outcome outcome = Outcome::kPasses;
  size_t count = 0;
  Note note;
  Estimate range;
};

GateResult apply_gate(const GateRule& rule, const FindingReport& report);
// By the findings that are new, or that have grown past the limit.
GateResult apply_gate(const GateRule& rule, const FindingDiff& diff);

}  // namespace amdmem::analysis
