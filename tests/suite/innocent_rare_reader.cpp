// verdict: none

#include <unistd.h>

#include "suite.h"

alignas(64) std::atomic<long> progress;

int main() {
  run_pair([] { FOR_A_WHILE++ progress; },
           [] {
             for (int poll = 0; poll < 100; ++poll) usleep(progress > 0 ? 4000 : 5000);
           });
}
