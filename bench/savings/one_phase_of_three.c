// The sharing is in the middle of three phases.
#include "twin.h"

LINE struct { APART atomic_long n; } counters[2];

OUT_OF_LINE static void prepare(void) { churn(1, 50000000); }

OUT_OF_LINE static void count(long id) { REPEAT(2500000)++ counters[id].n; }

static void work(long id) {
  prepare();
  count(id);
  prepare();
}

int main(void) { run_both(); }
