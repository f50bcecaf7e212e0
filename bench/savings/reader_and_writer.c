// One thread reads a setting that lies beside the other's counter.
#include "twin.h"

LINE struct {
  volatile uint64_t scale;
  APART atomic_long done;
} job = {3, 0};

static void work(long id) {
  uint64_t x = 1;
  if (id == 0) {
    REPEAT(8000000) {
      x = churn(x, 10);
      ++job.done;
    }
  } else {
    REPEAT(15000000) x = churn(x + (&job.scale)[x == 7], 6);
  }
}

int main(void) { run_both(); }
