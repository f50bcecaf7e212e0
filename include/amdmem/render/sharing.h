#pragma once

#include "amdmem/analysis/finding_report.h"
#include "amdmem/analysis/gate.h"
#include "amdmem/analysis/perf_c2c.h"
#include "amdmem/base/output.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render {

struct SharingLayout {
  bool every_line = false;    // else each finding shows only its worst few
  bool full_symbols = false;  // else long names are cut
  bool source_lines = true;
  int node_info = 0;  // perf's -N, counted
  unsigned jobs = 1;
};

void print_sharing(const analysis::FindingReport& report, const SharingLayout& layout,
                   const Style& style, Output& out);
// A line's bytes, and who uses each.
void print_line_picture(const analysis::FindingReport& report, const analysis::CacheLine& line,
                        Output& out);
void print_sharing_json(const analysis::FindingReport& report, Output& out);
void print_matrices(const analysis::SharingMatrices& matrices, const Style& style, Output& out);
void print_functions(const analysis::FindingReport& report, const SharingLayout& layout,
                     const Style& style, Output& out);

void print_diff(const analysis::FindingDiff& diff, const Style& style, Output& out);
void print_diff_json(const analysis::FindingDiff& diff, Output& out);

void print_perf_statistics(const analysis::PerfC2cReport& report, Output& out);
void print_perf_tables(const analysis::PerfC2cReport& report, const SharingLayout& layout,
                       Output& out);

// Wording that every view of a finding shares. None of it is made printable here.
std::string_view verdict_title(analysis::Verdict verdict);          // "False sharing"
std::string_view confidence_name(analysis::Confidence confidence);  // "confirmed"
std::string_view cost_basis_name(analysis::CostBasis basis);        // "cpu-time"
std::string range_text(const analysis::Estimate& range);            // "2% to 6%"
std::string region_text(const analysis::Region& region);            // "the heap"
// Whole sentences, with names in `backquotes`.
std::string summary_text(const analysis::Advice& advice);
std::string advice_text(const analysis::Advice& advice);
std::string contention_evidence(const analysis::Contention& contention);
std::string gate_text(const analysis::GateResult& result);
std::string note_text(const analysis::Note& note);
std::string place_text(const analysis::FindingReport& report, const analysis::Finding& finding);
std::string cost_text(const analysis::Finding& finding);  // whole sentences
std::string users_text(
    const analysis::LineOffset& offset);  // "written by thread 7, read by thread 9"

}  // namespace amdmem::render
