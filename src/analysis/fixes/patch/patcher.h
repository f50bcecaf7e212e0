#pragma once

#include <filesystem>

#include "amdmem/analysis/patch.h"

namespace amdmem::analysis {

struct Advice;

// From the source on disk, of which only files below `root` are ever edited or quoted.
Patch make_patch(const Advice& advice, const std::filesystem::path& root);

// Gives the worst findings their patches, relative to the current directory.
void add_patches(FindingReport& report);

}  // namespace amdmem::analysis
