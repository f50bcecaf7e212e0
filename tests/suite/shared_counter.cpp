// verdict: true-sharing
// names: total

#include "suite.h"

alignas(64) std::atomic<long> total;

int main() {
  run_both([](int) { FOR_A_WHILE++ total; });
}
