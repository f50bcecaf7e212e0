// verdict: false-sharing
// names: Slot count vector_slots.cpp:15
// record: --heap

#include <vector>

#include "suite.h"

struct Slot {
  long count;
};

int main() {
  // The line below is the one that the report must name.
  std::vector<Slot> slots(2);
  run_both([&](int id) {
    FOR_A_WHILE {
      ++slots[id].count;
      BARRIER();
    }
  });
}
