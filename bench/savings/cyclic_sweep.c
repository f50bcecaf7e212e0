// Threads take alternate elements of 256 KB.
#include "twin.h"

enum { kCells = 16384 };
#ifdef PADDED
#define CELL(id, at) cells[(id)*kCells + (at)]
#else
#define CELL(id, at) cells[(at)*2 + (id)]
#endif
LINE volatile long cells[2 * kCells];

static void work(long id) {
  uint64_t x = id;
  REPEAT(70000000) {
    x = churn(x, 1);
    CELL(id, i % kCells) += x;
  }
}

int main(void) { run_both(); }
