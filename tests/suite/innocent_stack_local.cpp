// verdict: none

#include "suite.h"

alignas(64) std::atomic<long> total;

int main() {
  run_both([](int) {
    volatile long own = 0;
    FOR_A_WHILE own = own + 1;
    total += own;
  });
}
