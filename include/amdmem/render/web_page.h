#pragma once

#include <optional>

#include "amdmem/analysis/finding_report.h"
#include "amdmem/analysis/heat_map.h"
#include "amdmem/analysis/latency.h"
#include "amdmem/analysis/recording_facts.h"
#include "amdmem/analysis/report.h"
#include "amdmem/analysis/source_excerpt.h"
#include "amdmem/base/output.h"
#include "amdmem/render/advice.h"
#include "amdmem/render/type_layout.h"

namespace amdmem::render {

// What is empty is left off the page.
struct WebPage {
  // What the page answers first.
  enum class Subject { kContention, kAdvice, kLayout, kSamples };

  Subject subject = Subject::kContention;
  std::string title;
  std::vector<std::string> filters;      // of all samples, as typed: "--pid 12"
  std::vector<std::string> row_filters;  // of the report's rows alone
  std::vector<std::string> warnings;
  std::vector<analysis::Fact> facts;
  std::optional<analysis::FindingReport> findings;
  analysis::Excerpts excerpts;
  std::vector<LayoutTable> types;
  std::vector<analysis::LevelLatency> levels;
  std::vector<analysis::HeatMap> heat_maps;
  analysis::Report report;
};

// One HTML file that loads nothing else. Each part is cut to a fixed size, whatever the
// recording's.
void write_web_page(const WebPage& page, Output& out);

}  // namespace amdmem::render
