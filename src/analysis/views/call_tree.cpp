#include "amdmem/analysis/call_tree.h"

#include <algorithm>
#include <span>
#include <tuple>

namespace amdmem::analysis {

void CallTreeBuilder::add(const std::vector<std::string>& frames, uint64_t weight) {
  // Those who walk a tree recurse.
  constexpr size_t kMaxDepth = 1024;
  if (frames.empty()) return;
  auto& nodes = tree_.nodes;
  if (nodes.empty()) nodes.emplace_back();
  children_by_name_.resize(nodes.size() + frames.size());
  uint32_t at = 0;
  nodes[at].weight += weight;
  for (const std::string& frame : std::span(frames).first(std::min(frames.size(), kMaxDepth))) {
    const auto [child, is_new] = children_by_name_[at].try_emplace(frame, nodes.size());
    if (is_new) {
      nodes[at].children.push_back(child->second);
      nodes.push_back({frame});
    }
    at = child->second;
    nodes[at].weight += weight;
  }
}

CallTree CallTreeBuilder::finish() && {
  auto& nodes = tree_.nodes;
  for (CallTree::Node& node : nodes) {
    std::sort(node.children.begin(), node.children.end(), [&](uint32_t a, uint32_t b) {
      return std::tie(nodes[b].weight, nodes[a].name) < std::tie(nodes[a].weight, nodes[b].name);
    });
  }
  return std::move(tree_);
}

}  // namespace amdmem::analysis
