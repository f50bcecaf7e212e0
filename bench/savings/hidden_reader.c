// The load that stalls overwrites its own address.
#include "twin.h"

LINE struct Ring {
  struct Ring* next;
  APART atomic_long laps;
} ring = {&ring, 0};

static void work(long id) {
  uint64_t x = 1;
  struct Ring* at = &ring;
  if (id == 0) {
    REPEAT(5000000) {
      x = churn(x, 20);
      ++ring.laps;
    }
  } else {
    REPEAT(120000000) __asm__ volatile("mov (%0), %0" : "+r"(at));
  }
}

int main(void) { run_both(); }
