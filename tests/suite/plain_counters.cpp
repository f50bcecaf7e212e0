// verdict: false-sharing
// names: totals Totals sent received

#include "suite.h"

struct Totals {
  volatile long sent;
  volatile long received;
};
alignas(64) Totals totals;

int main() {
  run_pair([] { FOR_A_WHILE totals.sent = totals.sent + 1; },
           [] { FOR_A_WHILE totals.received = totals.received + 1; });
}
