// verdict: none

#include <semaphore.h>

#include "suite.h"

alignas(64) std::atomic<long> counts[2];
alignas(64) sem_t turns[2];

int main() {
  sem_init(&turns[0], 0, 1);
  sem_init(&turns[1], 0, 0);
  run_both([](int id) {
    for (int phase = 0; phase < 50; ++phase) {
      sem_wait(&turns[id]);
      FOR_SECONDS(0.005)++ counts[id];
      sem_post(&turns[1 - id]);
    }
  });
}
