// finding: set-conflict
// A few rows that lie a page apart.
#include "walk.h"

enum { kRows = 64, kColumns = 512 };
#ifdef FIXED
enum { kPitch = kColumns + 8 };
#else
enum { kPitch = kColumns };
#endif
long channels[kRows][kPitch];

OUT_OF_LINE static long mix(long column) {
  long sum = 0;
  REPEAT(kRows) sum += channels[i][column] ^ i;
  return sum;
}

int main(void) {
  memset(channels, 1, sizeof channels);
  REPEAT(1000000) keep(mix(i % kColumns));
}
