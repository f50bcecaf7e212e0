// verdict: none

#include "suite.h"

struct Stats {
  alignas(64) std::atomic<long> hits;
  alignas(64) std::atomic<long> misses;
};
Stats stats;

int main() {
  run_pair([] { FOR_A_WHILE++ stats.hits; }, [] { FOR_A_WHILE++ stats.misses; });
}
