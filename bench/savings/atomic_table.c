// Locked updates of alternate elements of 64 KB.
#include "twin.h"

enum { kCells = 4096 };
#ifdef PADDED
#define CELL(id, at) cells[(id)*kCells + (at)]
#else
#define CELL(id, at) cells[(at)*2 + (id)]
#endif
LINE atomic_long cells[2 * kCells];

static void work(long id) {
  uint64_t x = id;
  REPEAT(10000000) {
    x = churn(x, 1);
    CELL(id, x >> 52) += 1;
  }
}

int main(void) { run_both(); }
