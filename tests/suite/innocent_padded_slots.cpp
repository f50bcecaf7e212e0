// verdict: none

#include <vector>

#include "suite.h"

struct alignas(64) Slot {
  volatile long count;
};

int main() {
  std::vector<Slot> slots(2);
  run_both([&](int id) { FOR_A_WHILE slots[id].count = slots[id].count + 1; });
}
