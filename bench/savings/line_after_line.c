// The threads fight over each of 256 lines in turn, for about a millisecond.
#include "twin.h"

static pthread_barrier_t barrier;
LINE struct {
  LINE atomic_long first;
  APART atomic_long second;
} rows[256];

static void work(long id) {
  for (int row = 0; row < 256; ++row) {
    atomic_long* own = id == 0 ? &rows[row].first : &rows[row].second;
    REPEAT(50000)++ * own;
    pthread_barrier_wait(&barrier);
  }
}

int main(void) {
  pthread_barrier_init(&barrier, NULL, 2);
  run_both();
}
