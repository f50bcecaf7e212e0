// One thread updates its counter all the time. The other joins in for a part of each millisecond.
#include "twin.h"

LINE struct { APART atomic_long n; } counters[2];

static void work(long id) {
  uint64_t x = id;
  if (id == 0) {
    REPEAT(20000000) {
      x = churn(x, 4);
      ++counters[0].n;
    }
    return;
  }
  for (int round = 0; round < 150; ++round) {
    x = churn(x, 450000);
    REPEAT(15000)++ counters[1].n;
  }
}

int main(void) { run_both(); }
