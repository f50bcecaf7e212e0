// The writer's store is too cheap to be sampled.
#include "twin.h"

LINE struct {
  volatile uint64_t mask;
  APART volatile uint64_t heartbeat;
} state = {255, 0};

OUT_OF_LINE static void beat(void) {
  uint64_t x = 1;
  REPEAT(2500000) state.heartbeat = x = churn(x, 50);
}

OUT_OF_LINE static void filter(void) {
  uint64_t x = 1;
  REPEAT(20000000) x = churn(x ^ (&state.mask)[x == 7], 4);
}

static void work(long id) { id == 0 ? beat() : filter(); }

int main(void) { run_both(); }
