#pragma once

#include "amdmem/analysis/report.h"
#include "amdmem/analysis/sharing.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {

Option html_option();

// report and c2c write the same page. Each brings its own part, and the other is worked out here.
void write_web_report(const std::string& path, const analysis::Sessions& sessions,
                      std::optional<analysis::SharingReport> sharing,
                      std::optional<analysis::Report> report, Console& console);

}  // namespace amdmem::cli
