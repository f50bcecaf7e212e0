// One thread updates its counter all the time. The other's store, too cheap to be sampled, comes
// about every 30 microseconds.
#include "twin.h"

LINE struct {
  atomic_long done;
  APART volatile uint64_t heartbeat;
} state;

static void work(long id) {
  uint64_t x = id;
  if (id == 0) {
    REPEAT(40000000)++ state.done;
  } else {
    REPEAT(4000) state.heartbeat = x = churn(x, 18000);
  }
}

int main(void) { run_both(); }
