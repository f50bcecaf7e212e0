// verdict: false-sharing
// names: sums

#include "suite.h"

alignas(64) double sums[2];

int main() {
  run_both([](int id) {
    FOR_A_WHILE {
      sums[id] += i * 0.5;
      BARRIER();
    }
  });
}
