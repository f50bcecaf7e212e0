// verdict: false-sharing
// names: pool Pool workers[0].stats.hits workers[1].stats.hits

#include "suite.h"

struct Stats {
  long hits;
};
struct Worker {
  int id;
  Stats stats;
};
struct Pool {
  Worker workers[4];
};
alignas(64) Pool pool;

int main() {
  run_both([](int id) {
    FOR_A_WHILE {
      ++pool.workers[id].stats.hits;
      BARRIER();
    }
  });
}
