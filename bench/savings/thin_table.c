// Locked updates of alternate elements of 256 KB, with work in between.
#include "twin.h"

enum { kCells = 16384 };
#ifdef PADDED
#define CELL(id, at) cells[(id)*kCells + (at)]
#else
#define CELL(id, at) cells[(at)*2 + (id)]
#endif
LINE atomic_long cells[2 * kCells];

static void work(long id) {
  uint64_t x = id;
  REPEAT(2000000) {
    x = churn(x, 40);
    CELL(id, x >> 50) += 1;
  }
}

int main(void) { run_both(); }
