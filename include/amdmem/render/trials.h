#pragma once

#include "amdmem/analysis/finding_report.h"
#include "amdmem/analysis/trial.h"
#include "amdmem/base/output.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render {

void print_trials(const analysis::TrialReport& report, const Style& style, Output& out);
void print_trials_json(const analysis::TrialReport& report, Output& out);

// What a finding's patch does: "Part Stats::hits from Stats::misses".
std::string patch_title(const analysis::Advice& advice);
// The command that would test a finding's fix, for a shell, with capitals for what the user must
// fill in.
std::string try_command(const analysis::FindingReport& report, const analysis::Finding& finding);

}  // namespace amdmem::render
