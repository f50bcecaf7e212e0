#pragma once

#include "amdmem/analysis/report.h"
#include "amdmem/analysis/sharing.h"
#include "amdmem/render/browser.h"

// The browser's first pages. Their arguments, but for the query, must outlast the browser.
namespace amdmem::render {

Page report_page(const analysis::Sessions& sessions, analysis::ReportQuery query);
Page findings_page(const analysis::Sessions& sessions, const analysis::SharingReport& report);

}  // namespace amdmem::render
