// verdict: mixed
// names: tally Tally all mine[0] mine[1]

#include "suite.h"

struct Tally {
  std::atomic<long> all;
  std::atomic<long> mine[2];
};
alignas(64) Tally tally;

int main() {
  run_both([](int id) {
    FOR_A_WHILE {
      ++tally.all;
      ++tally.mine[id];
    }
  });
}
