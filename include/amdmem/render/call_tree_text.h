#pragma once

#include "amdmem/analysis/call_tree.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render {

enum class CallTreeShape {
  kGraph,    // percentages of `total`
  kFractal,  // percentages of the parent
  kFlat,     // each whole stack by itself
  kFolded,   // each whole stack on one line
};

struct CallTreeLayout {
  uint64_t total = 0;        // the weight that is 100%; 0 is the tree's own
  double min_percent = 0.5;  // lighter branches are left out
  size_t indent = 12;
  CallTreeShape shape = CallTreeShape::kGraph;
};

// perf's drawing, as printable lines that end in a blank one; empty if nothing is heavy enough.
std::string call_tree_text(const analysis::CallTree& tree, const CallTreeLayout& layout,
                           const Style& style);

}  // namespace amdmem::render
