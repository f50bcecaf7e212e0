#pragma once

#include <string>

#include "amdmem/analysis/fix.h"

// False sharing and its cure, in the terms of the data's language.
namespace amdmem::render {

// A sentence lists this many names, and counts the rest.
inline constexpr size_t kNamesInSentence = 4;

inline std::string ticked(const std::string& name) { return "`" + name + "`"; }

std::string false_sharing_summary(const analysis::Advice& advice);
std::string false_sharing_remedy(const analysis::Advice& advice);

}  // namespace amdmem::render
