#pragma once

#include <map>
#include <string>
#include <vector>

#include "amdmem/symbols/data_layout.h"

namespace amdmem::analysis {

struct ExcerptLine {
  uint32_t number = 0;
  std::string text;
};

// The line, with up to `context` lines on each side. Empty if the file is missing, or is not named
// like source code: debug information from anyone must not get a private file quoted.
std::vector<ExcerptLine> source_excerpt(const symbols::SourceLine& source, uint32_t context);

struct FindingReport;
using Excerpts =
    std::map<std::pair<std::string, uint32_t>, std::vector<ExcerptLine>>;  // by file and line

// Around the busiest instruction of each contended offset, in each finding's worst line.
Excerpts excerpts_of(const FindingReport& report);

}  // namespace amdmem::analysis
