// finding: strided
// A transpose with a power of two for its size, fixed with blocks.
#include "walk.h"

enum { kSize = 2048 };
#ifdef FIXED
enum { kBlock = 8 };
#else
enum { kBlock = kSize };
#endif
long from[kSize][kSize], to[kSize][kSize];

OUT_OF_LINE static void transpose(void) {
  for (long top = 0; top < kSize; top += kBlock)
    for (long left = 0; left < kSize; left += kBlock)
      for (long row = top; row < top + kBlock; ++row)
        REPEAT(kBlock) to[row][left + i] = from[left + i][row];
}

int main(void) {
  memset(from, 1, sizeof from);
  REPEAT(12) transpose();
}
