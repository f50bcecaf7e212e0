// Two histograms of 256 bins, interleaved.
#include "twin.h"

enum { kCells = 256 };
#ifdef PADDED
#define CELL(id, at) cells[(id)*kCells + (at)]
#else
#define CELL(id, at) cells[(at)*2 + (id)]
#endif
LINE volatile int cells[2 * kCells];

static void work(long id) {
  uint64_t x = id;
  REPEAT(40000000) {
    x = churn(x, 1);
    CELL(id, x >> 56) += 1;
  }
}

int main(void) { run_both(); }
