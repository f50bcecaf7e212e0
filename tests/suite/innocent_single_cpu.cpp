// verdict: none

#include "suite.h"

alignas(64) std::atomic<long> counts[2];

int main() {
  run_pair([] { FOR_A_WHILE++ counts[0]; }, [] { FOR_A_WHILE++ counts[1]; }, 0);
}
