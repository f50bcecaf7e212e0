// verdict: none

#include "suite.h"

// The halves meet in the middle of one line, out of thousands.
constexpr int kHalf = 20004;
alignas(64) volatile long cells[2 * kHalf];

int main() {
  run_both([](int id) { FOR_A_WHILE cells[id * kHalf + (i + 4) % kHalf] = i; });
}
