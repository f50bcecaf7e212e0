#pragma once

#include "amdmem/render/pages.h"

namespace amdmem::cli {

// The sessions must outlast the result.
inline render::Analyses analyses_of(const analysis::Sessions& sessions) {
  return {
      [&](const analysis::ReportQuery& query) { return analysis::build_report(sessions, query); },
      [&](const std::string& function) { return analysis::annotate(sessions, function); }};
}

}  // namespace amdmem::cli
