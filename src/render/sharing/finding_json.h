#pragma once

#include "amdmem/analysis/finding_report.h"
#include "amdmem/render/json.h"

namespace amdmem::render {

// What every finding has, in every command's JSON.
Json finding_json(const analysis::FindingReport& report, const analysis::Finding& finding);
Json notes_json(const analysis::FindingReport& report);

}  // namespace amdmem::render
