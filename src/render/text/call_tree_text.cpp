#include "amdmem/render/call_tree_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "amdmem/base/percent.h"
#include "amdmem/base/text.h"

namespace amdmem::render {
namespace {

using Node = analysis::CallTree::Node;

class TreePrinter {
 public:
  TreePrinter(const analysis::CallTree& tree, const CallTreeLayout& layout, const Style& style,
              PrintableNames& names)
      : nodes_(tree.nodes),
        names_(names),
        layout_(layout),
        style_(style),
        total_(layout.total != 0 ? layout.total : nodes_[0].weight) {}

  std::string print() && {
    if (layout_.shape == CallTreeShape::kFlat || layout_.shape == CallTreeShape::kFolded) {
      print_stacks();
    } else {
      print_graph();
    }
    return text_.empty() ? "" : text_ + "\n";
  }

 private:
  struct Stack {
    uint64_t weight;
    std::vector<std::string> frames;
  };

  [[nodiscard]] double share(const Node& child, const Node& parent) const {
    return percent_of(child.weight,
                      layout_.shape == CallTreeShape::kFractal ? parent.weight : total_);
  }
  [[nodiscard]] const Node* only_child(const Node& node) const {
    if (node.children.size() != 1) return nullptr;
    const Node& child = nodes_[node.children[0]];
    return child.weight == node.weight ? &child : nullptr;
  }

  void add_line(const std::string& text) {
    const std::string line = std::string(layout_.indent, ' ') + text;
    text_ += (style_.width == 0 ? line : clip(line, style_.width)) + "\n";
  }

  void print_graph() {
    const Node* first = only_child(nodes_[0]);
    if (first == nullptr) return print_forks(nodes_[0], "");
    if (share(*first, nodes_[0]) < layout_.min_percent) return;
    add_line("|");
    add_line("---" + names_.of(first->name));
    print_below(first, "   ");
  }

  void print_below(const Node* node, const std::string& margin) {
    while (const Node* next = only_child(*node)) {
      add_line(margin + names_.of(next->name));
      node = next;
    }
    print_forks(*node, margin);
  }

  void print_forks(const Node& node, const std::string& margin) {
    const size_t shown = std::count_if(node.children.begin(), node.children.end(), [&](uint32_t i) {
      return share(nodes_[i], node) >= layout_.min_percent;
    });
    for (size_t i = 0; i < shown; ++i) {
      const Node& child = nodes_[node.children[i]];
      const std::string stem = margin + (i + 1 == shown ? " " : "|");
      add_line(margin + "|");
      add_line(fmt::format("{}--{:.2f}%--{}", stem, share(child, node), names_.of(child.name)));
      print_below(&child, stem + std::string(10, ' '));
    }
  }

  void collect(const Node& node, std::vector<std::string>& path, std::vector<Stack>& stacks) const {
    uint64_t own = node.weight;
    for (const uint32_t index : node.children) {
      own -= nodes_[index].weight;
      path.push_back(names_.of(nodes_[index].name));
      collect(nodes_[index], path, stacks);
      path.pop_back();
    }
    if (own > 0 && percent_of(own, total_) >= layout_.min_percent) stacks.push_back({own, path});
  }

  void print_stacks() {
    std::vector<std::string> path;
    std::vector<Stack> stacks;
    collect(nodes_[0], path, stacks);
    std::stable_sort(stacks.begin(), stacks.end(),
                     [](const Stack& a, const Stack& b) { return a.weight > b.weight; });
    for (const Stack& stack : stacks) {
      const std::string share = fmt::format("{:.2f}%", percent_of(stack.weight, total_));
      if (layout_.shape == CallTreeShape::kFolded) {
        add_line(share + " " + join(stack.frames, ";"));
        continue;
      }
      add_line(share);
      for (const std::string& frame : stack.frames) add_line("    " + frame);
    }
  }

  const std::vector<Node>& nodes_;
  PrintableNames& names_;
  const CallTreeLayout& layout_;
  const Style& style_;
  uint64_t total_;
  std::string text_;
};

}  // namespace

const std::string& PrintableNames::of(const std::string& name) {
  const auto [known, is_new] = known_.try_emplace(name);
  if (is_new) known->second = printable(name);
  return known->second;
}

std::string call_tree_text(const analysis::CallTree& tree, const CallTreeLayout& layout,
                           const Style& style, PrintableNames& names) {
  return tree.empty() ? "" : TreePrinter(tree, layout, style, names).print();
}

}  // namespace amdmem::render
