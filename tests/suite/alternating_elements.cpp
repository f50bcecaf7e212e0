// verdict: false-sharing
// names: cells

#include "suite.h"

constexpr int kCells = 8 * 400;
alignas(64) long cells[kCells];

int main() {
  run_both([](int id) {
    FOR_A_WHILE {
      cells[(2 * i + id) % kCells] += i;
      BARRIER();
    }
  });
}
