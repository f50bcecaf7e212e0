// verdict: false-sharing
// names: Node visits

#include "suite.h"

// Two rings, whose nodes alternate in memory.
struct Node {
  Node* next;
  long visits;
};
constexpr int kNodes = 16;

[[gnu::noinline]] void walk(Node* node) {
  FOR_A_WHILE {
    ++node->visits;
    node = node->next;
  }
}

int main() {
  Node* nodes = new Node[kNodes];
  for (int index = 0; index < kNodes; ++index) nodes[index] = {&nodes[(index + 2) % kNodes], 0};
  run_both([=](int id) { walk(&nodes[id]); });
  delete[] nodes;
}
