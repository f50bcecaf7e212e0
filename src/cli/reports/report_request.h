#pragma once

#include "amdmem/analysis/report.h"
#include "amdmem/cli/command.h"
#include "amdmem/render/call_tree_text.h"
#include "report_arguments.h"

namespace amdmem::cli {

struct ReportRequest {
  analysis::ReportQuery query;
  render::CallTreeLayout call_trees;
};

// What report's options ask of these recordings. Throws Error if they lack it.
ReportRequest report_request(const ReportArguments& arguments, const analysis::Sessions& sessions,
                             Diagnostics& diagnostics);

}  // namespace amdmem::cli
