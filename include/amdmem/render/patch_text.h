#pragma once

#include <string>

#include "amdmem/analysis/patch.h"

namespace amdmem::analysis {
struct Advice;
}

namespace amdmem::render {

// For `patch -p1` or `git apply`, with the source's bytes as they are.
std::string unified_diff(const analysis::SourceEdits& edits);

// A finding's diff for reading: printable lines, with spaces for tabs. Empty if it has none.
std::vector<std::string> patch_lines(const analysis::Advice& advice);
// The same diff exactly; empty if it has none.
std::string patch_text(const analysis::Advice& advice);

// A clause: "`Header` is packed (wire.h:12), ...".
std::string refusal_text(const analysis::Refusal& refusal);

// "c++", "rust"; empty if unknown.
std::string language_name(const analysis::Advice& advice);

}  // namespace amdmem::render
