// The stall lands on a fence, after the store.
#include "twin.h"

LINE struct { APART volatile uint64_t value; } slots[2];

static void work(long id) {
  uint64_t x = id;
  REPEAT(4000000) {
    slots[id].value = x = churn(x, 8);
    atomic_thread_fence(memory_order_seq_cst);
  }
}

int main(void) { run_both(); }
