// verdict: none

#include <pthread.h>

#include "suite.h"

// Both threads work all the time, and trade buffers between rounds.
alignas(64) volatile long buffers[2][256];

int main() {
  static pthread_barrier_t round_end;
  pthread_barrier_init(&round_end, nullptr, 2);
  run_both([](int id) {
    for (int round = 0; round < 50; ++round) {
      volatile long* buffer = buffers[(id + round) % 2];
      FOR_SECONDS(0.01) buffer[i % 256] = i;
      pthread_barrier_wait(&round_end);
    }
  });
}
