// verdict: false-sharing
// names: produced consumed

#include "suite.h"

// A section of their own makes them neighbours under any compiler.
[[gnu::section(".data.counters")]] std::atomic<int> produced{1};
[[gnu::section(".data.counters")]] std::atomic<int> consumed{1};
[[gnu::section(".data.counters"), gnu::used]] alignas(64) char after_them[64] = {1};

int main() {
  run_pair([] { FOR_A_WHILE++ produced; }, [] { FOR_A_WHILE++ consumed; });
}
