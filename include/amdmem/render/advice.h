#pragma once

#include "amdmem/analysis/finding_report.h"
#include "amdmem/base/output.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render {

// A finding of any kind, in words, as every view shows it. Nothing is printable yet, and names in
// sentences are in `backquotes`.
struct AdviceCard {
  std::string title;  // "Sparse use of bodies (body)"
  std::string summary, evidence, advice, cost;
  std::string code;  // "step, at sim.cpp:41"; may be empty
};

AdviceCard advice_card(const analysis::FindingReport& report, const analysis::Finding& finding);
// The title, summary, evidence and advice of a finding other than contention.
AdviceCard locality_card(const analysis::Finding& finding, uint32_t line_size);

void print_advice(const analysis::FindingReport& report, const Style& style, Output& out);
void print_advice_json(const analysis::FindingReport& report, Output& out);

}  // namespace amdmem::render
