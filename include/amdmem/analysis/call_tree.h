#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace amdmem::analysis {

// Call stacks merged by their common first frames.
struct CallTree {
  struct Node {
    std::string name;
    uint64_t weight = 0;             // of every stack through this node
    std::vector<uint32_t> children;  // indices into `nodes`, heaviest first
  };

  std::vector<Node> nodes;  // the first is a nameless root, unless there were no stacks

  [[nodiscard]] bool empty() const { return nodes.empty(); }
};

class CallTreeBuilder {
 public:
  // The first frame becomes a child of the root. The order of calls does not change what is shown.
  void add(const std::vector<std::string>& frames, uint64_t weight);
  [[nodiscard]] CallTree finish() &&;

 private:
  CallTree tree_;
  std::vector<std::map<std::string, uint32_t>> children_by_name_;  // by node
};

}  // namespace amdmem::analysis
