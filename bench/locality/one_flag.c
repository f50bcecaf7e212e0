// finding: sparse-struct
// One byte of each line, in a global array.
#include "walk.h"

enum { kCount = 1000000 };
struct Account {
  char active;
#ifndef FIXED
  char owner[63];
#endif
} accounts[kCount];

OUT_OF_LINE static long count_active(void) {
  long count = 0;
  REPEAT(kCount) count += accounts[i].active;
  return count;
}

int main(void) {
  REPEAT(kCount) accounts[i].active = i % 3;
  REPEAT(60) keep(count_active());
}
