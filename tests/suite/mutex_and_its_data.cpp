// verdict: true-sharing
// names: ledger Ledger lock

#include <mutex>

#include "suite.h"

struct alignas(64) Ledger {
  std::mutex lock;
  long entries = 0;
};
Ledger ledger;

int main() {
  run_both([](int) {
    FOR_A_WHILE {
      const std::scoped_lock hold(ledger.lock);
      ++ledger.entries;
    }
  });
}
