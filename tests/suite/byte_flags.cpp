// verdict: false-sharing
// names: flags Flags busy dirty

#include "suite.h"

struct Flags {
  volatile char busy;
  volatile char dirty;
};
Flags flags;

int main() {
  run_pair([] { FOR_A_WHILE flags.busy = static_cast<char>(i); },
           [] { FOR_A_WHILE flags.dirty = static_cast<char>(i); });
}
