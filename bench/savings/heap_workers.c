// Workers' statistics, in one allocation.
#include "twin.h"

struct Worker {
  APART atomic_int jobs;
  atomic_int bytes;
};
static struct Worker* workers;

static void work(long id) {
  uint64_t x = id;
  REPEAT(2000000) {
    x = churn(x, 40);
    ++workers[id].jobs;
    workers[id].bytes += x & 7;
  }
}

int main(void) {
  workers = aligned_alloc(128, 256);
  workers[0] = workers[1] = (struct Worker){0};
  run_both();
}
