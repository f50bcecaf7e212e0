// A setting beside a busy counter is read about every 15 microseconds.
#include "twin.h"

LINE struct {
  volatile uint64_t seed;
  APART atomic_long done;
} job = {3, 0};

static void work(long id) {
  uint64_t x = id;
  if (id == 0) {
    REPEAT(40000000)++ job.done;
  } else {
    REPEAT(8000) x = churn(x + job.seed, 9000);
  }
}

int main(void) { run_both(); }
