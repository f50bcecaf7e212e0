// verdict: none

#include "suite.h"

alignas(64) std::atomic<long> counts[2];

// One thread, which keeps changing CPU.
int main() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int hop = 0; hop < 400; ++hop) {
    pin(hop % 2);
    FOR_SECONDS(0.0005)++ counts[hop % 2];
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}
