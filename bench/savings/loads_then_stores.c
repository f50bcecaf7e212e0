// Each thread loads its slot some thousands of times, and then updates it as often.
#include "twin.h"

LINE struct { APART atomic_long n; } slots[2];

static void work(long id) {
  for (int round = 0; round < 2000; ++round) {
    uint64_t x = id;
    REPEAT(3000) x = churn(x + slots[id].n, 1);
    REPEAT(3000)++ slots[id].n;
  }
}

int main(void) { run_both(); }
