// verdict: none

#include <cstdlib>

#include "suite.h"

int main() {
  run_both([](int) {
    FOR_A_WHILE {
      void* block = malloc(24);
      asm volatile("" : : "r"(block) : "memory");
      free(block);
    }
  });
}
