#pragma once

#include "amdmem/analysis/report_diff.h"
#include "amdmem/base/output.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render {

void print_report_diff(const analysis::ReportDiff& diff, const Style& style, Output& out);
void print_report_diff_json(const analysis::ReportDiff& diff, Output& out);

}  // namespace amdmem::render
