// verdict: none

#include <unistd.h>

#include "suite.h"

alignas(64) std::atomic<long> setting;

int main() {
  run_pair(
      [] {
        volatile long sum = 0;
        FOR_A_WHILE sum = sum + setting;
      },
      [] {
        while (++setting < 100) usleep(4000);
      });
}
