// Each thread has its own mutex, next to the other's.
#include "twin.h"

LINE struct { APART pthread_mutex_t lock; } locks[2];

static void work(long id) {
  uint64_t x = id;
  REPEAT(4000000) {
    pthread_mutex_lock(&locks[id].lock);
    x = churn(x, 5);
    pthread_mutex_unlock(&locks[id].lock);
  }
}

int main(void) { run_both(); }
