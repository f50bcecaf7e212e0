// verdict: true-sharing
// names: account Account locked

#include "suite.h"

struct alignas(64) Account {
  std::atomic<bool> locked;
  long balance;
};
Account account;

int main() {
  run_both([](int) {
    FOR_A_WHILE {
      while (account.locked.exchange(true, std::memory_order_acquire)) continue;
      ++account.balance;
      account.locked.store(false, std::memory_order_release);
    }
  });
}
