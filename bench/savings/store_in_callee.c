// A small function stores, and its caller fills the store buffer behind it.
#include "twin.h"

LINE struct { APART volatile uint64_t value; } slots[2];

OUT_OF_LINE static void publish(long id, uint64_t value) { slots[id].value = value; }

static void work(long id) {
  volatile uint64_t scratch[64];
  REPEAT(5000000) {
    publish(id, i);
    for (int at = 0; at < 64; ++at) scratch[at] = i;
  }
  (void)scratch;
}

int main(void) { run_both(); }
