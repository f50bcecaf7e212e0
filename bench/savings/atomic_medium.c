// A locked increment after every 60 steps of work.
#include "twin.h"

LINE struct { APART atomic_long n; } counters[2];

static void work(long id) {
  uint64_t x = id;
  REPEAT(1800000) {
    x = churn(x, 60);
    ++counters[id].n;
  }
}

int main(void) { run_both(); }
