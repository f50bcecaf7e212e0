// finding: pointer-chasing
// Links that are indices.
#include "walk.h"

enum { kCount = 1 << 22 };
unsigned successors[kCount];

OUT_OF_LINE static long follow(long steps) {
  unsigned at = 0;
  REPEAT(steps) at = successors[at];
  return at;
}

int main(void) {
  REPEAT(kCount) successors[place(i, kCount)] = place(i + 1, kCount);
  keep(follow(kCount));
}
