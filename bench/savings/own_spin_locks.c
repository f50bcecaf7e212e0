// Each thread has its own one-byte lock.
#include "twin.h"

LINE struct { APART atomic_flag taken; } locks[2];

static void work(long id) {
  uint64_t x = id;
  REPEAT(4000000) {
    while (atomic_flag_test_and_set(&locks[id].taken)) continue;
    x = churn(x, 15);
    atomic_flag_clear_explicit(&locks[id].taken, memory_order_release);
  }
}

int main(void) { run_both(); }
