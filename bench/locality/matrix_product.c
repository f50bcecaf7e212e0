// finding: strided
// The textbook order of loops, and the one that runs along rows.
#include "walk.h"

enum { kSize = 1000, kRows = 200 };
double a[kRows][kSize], b[kSize][kSize], c[kRows][kSize];

OUT_OF_LINE static void multiply(void) {
  for (long row = 0; row < kRows; ++row) {
    for (long middle = 0; middle < kSize; ++middle) {
#ifdef FIXED
      REPEAT(kSize) c[row][i] += a[row][middle] * b[middle][i];
#else
      REPEAT(kSize) c[row][middle] += a[row][i] * b[i][middle];
#endif
    }
  }
}

int main(void) {
  memset(b, 0x3f, sizeof b);
  multiply();
}
