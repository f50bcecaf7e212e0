// verdict: none

#include "suite.h"

alignas(64) std::atomic<long> batches[2];

int main() {
  run_both([](int id) {
    volatile long own = 0;
    FOR_A_WHILE {
      own = own + 1;
      if (i == 0) ++batches[id];
    }
  });
}
