// Flags in neighbouring bytes.
#include "twin.h"

LINE struct { APART atomic_char busy; } flags[2];

static void work(long id) {
  uint64_t x = id;
  REPEAT(1200000) {
    flags[id].busy = 1;
    x = churn(x, 100);
    flags[id].busy = 0;
  }
}

int main(void) { run_both(); }
