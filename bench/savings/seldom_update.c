// One thread updates its counter all the time, and the other about every 5 microseconds.
#include "twin.h"

LINE struct { APART atomic_long n; } counters[2];

static void work(long id) {
  uint64_t x = id;
  if (id == 0) {
    REPEAT(40000000)++ counters[0].n;
  } else {
    REPEAT(25000) {
      x = churn(x, 3000);
      ++counters[1].n;
    }
  }
}

int main(void) { run_both(); }
