// verdict: false-sharing
// names: stats Stats hits misses

#include "suite.h"

struct Stats {
  std::atomic<long> hits;
  std::atomic<long> misses;
};
alignas(64) Stats stats;

int main() {
  run_pair([] { FOR_A_WHILE++ stats.hits; }, [] { FOR_A_WHILE++ stats.misses; });
}
