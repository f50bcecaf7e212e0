#pragma once

#include "amdmem/analysis/annotation.h"
#include "amdmem/analysis/finding_report.h"
#include "amdmem/analysis/report.h"
#include "amdmem/render/browser.h"

// The browser's first pages. Their arguments, but for the query, must outlast the browser.
namespace amdmem::render {

// What the user may ask for while browsing. Each throws Error if there is nothing to show.
struct Analyses {
  std::function<analysis::Report(const analysis::ReportQuery&)> report;
  std::function<analysis::Annotation(const std::string& function)> annotate;
};

Page report_page(const Analyses& analyses, analysis::ReportQuery query);
Page findings_page(const Analyses& analyses, const analysis::FindingReport& report);

}  // namespace amdmem::render
