// Innocent: threads trade two buffers of 2 KB at a barrier, about every millisecond.
#include "twin.h"

static pthread_barrier_t barrier;
LINE volatile long buffers[2][256];

static void work(long id) {
  for (long round = 0; round < 400; ++round) {
    REPEAT(800000) buffers[(round + id) % 2][i % 256] += i;
    pthread_barrier_wait(&barrier);
  }
}

int main(void) {
  pthread_barrier_init(&barrier, NULL, 2);
  run_both();
}
