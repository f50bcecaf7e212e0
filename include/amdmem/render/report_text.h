#pragma once

#include "amdmem/analysis/latency.h"
#include "amdmem/analysis/report.h"
#include "amdmem/base/output.h"
#include "amdmem/render/call_tree_text.h"

namespace amdmem::render {

struct ReportFormat {
  Style style;
  std::string separator;  // between fields, which are then neither padded nor clipped
  bool quiet = false;     // rows only
  CallTreeLayout call_trees;
  unsigned jobs = 1;
};

// In perf's layout.
void print_report(const analysis::Report& report, const ReportFormat& format, Output& out);
void print_report_json(const analysis::Report& report, unsigned jobs, Output& out);

void print_latencies(const std::vector<analysis::LevelLatency>& levels, const Style& style,
                     Output& out);
void print_latencies_json(const std::vector<analysis::LevelLatency>& levels, Output& out);

}  // namespace amdmem::render
