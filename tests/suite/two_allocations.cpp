// verdict: false-sharing
// names: two_allocations.cpp:
// record: --heap

#include <cstdint>
#include <cstdlib>

#include "suite.h"

int main() {
  long* first = nullptr;
  long* second = nullptr;
  // Keeps allocating until two blocks are neighbours, which padded ones never are.
  for (int attempt = 0; attempt < 9; ++attempt) {
    first = second;
    second = static_cast<long*>(malloc(8));
    if (reinterpret_cast<uintptr_t>(first) / 64 == reinterpret_cast<uintptr_t>(second) / 64) break;
  }
  run_both([&](int id) {
    volatile long* mine = id == 0 ? first : second;
    FOR_A_WHILE* mine = i;
  });
}
