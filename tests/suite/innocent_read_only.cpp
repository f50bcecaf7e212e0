// verdict: none

#include "suite.h"

alignas(64) volatile long table[8] = {1, 2, 3, 4, 5, 6, 7, 8};

int main() {
  run_both([](int id) {
    volatile long sum = 0;
    FOR_A_WHILE sum = sum + table[(i + id) % 8];
  });
}
