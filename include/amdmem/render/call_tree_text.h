#pragma once

#include <unordered_map>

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

// Long C++ names recur from tree to tree, and making them printable is most of the drawing.
class PrintableNames {
 public:
  const std::string& of(const std::string& name);

 private:
  std::unordered_map<std::string, std::string> known_;
};

// perf's drawing, as printable lines that end in a blank one; empty if nothing is heavy enough.
std::string call_tree_text(const analysis::CallTree& tree, const CallTreeLayout& layout,
                           const Style& style, PrintableNames& names);
inline std::string call_tree_text(const analysis::CallTree& tree, const CallTreeLayout& layout,
                                  const Style& style) {
  PrintableNames names;
  return call_tree_text(tree, layout, style, names);
}

}  // namespace amdmem::render
