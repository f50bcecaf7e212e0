// Two histograms, interleaved over 512 KB.
#include "twin.h"

enum { kCells = 32768 };
#ifdef PADDED
#define CELL(id, at) cells[(id)*kCells + (at)]
#else
#define CELL(id, at) cells[(at)*2 + (id)]
#endif
LINE volatile long cells[2 * kCells];

static void work(long id) {
  uint64_t x = id;
  REPEAT(40000000) {
    x = churn(x, 1);
    CELL(id, x >> 49) += 1;
  }
}

int main(void) { run_both(); }
