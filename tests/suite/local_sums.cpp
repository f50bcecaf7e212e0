// verdict: false-sharing
// names: sums

#include "suite.h"

int main() {
  alignas(64) long sums[2] = {0, 0};
  run_both([&](int id) {
    FOR_A_WHILE {
      sums[id] += i;
      BARRIER();
    }
  });
}
