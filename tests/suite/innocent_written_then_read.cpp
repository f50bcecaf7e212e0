// verdict: none

#include "suite.h"

alignas(64) volatile long table[8];

int main() {
  FOR_SECONDS(0.1) table[i % 8] = i;
  run_both([](int id) {
    volatile long sum = 0;
    FOR_A_WHILE sum = sum + table[(i + id) % 8];
  });
}
