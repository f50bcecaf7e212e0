// Innocent: threads trade two counters at a barrier, about every 0.3 ms.
#include "twin.h"

static pthread_barrier_t barrier;
LINE struct { LINE atomic_long n[2]; } buffers[2];

static void work(long id) {
  for (long round = 0; round < 1000; ++round) {
    REPEAT(40000)++ buffers[(round + id) % 2].n[id];
    pthread_barrier_wait(&barrier);
  }
}

int main(void) {
  pthread_barrier_init(&barrier, NULL, 2);
  run_both();
}
