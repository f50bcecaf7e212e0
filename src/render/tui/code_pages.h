#pragma once

#include "amdmem/analysis/call_tree.h"
#include "amdmem/analysis/session.h"
#include "amdmem/render/browser.h"
#include "amdmem/render/pages.h"

namespace amdmem::render {

// A function's listing, from the first session that has it. It opens at `ip`, or failing that at
// the busiest instruction.
Action open_annotation(const Analyses& analyses, std::string symbol, uint64_t ip = 0);

// The drawing of a call tree. On each row, Enter and "a" annotate the function that it names.
std::vector<PageRow> call_tree_rows(const Analyses& analyses, const analysis::CallTree& tree,
                                    uint64_t total);

}  // namespace amdmem::render
