// finding: strided
// Stores down the columns of an image.
#include "walk.h"

enum { kWidth = 5000, kHeight = 3000 };
unsigned pixels[kHeight][kWidth];

OUT_OF_LINE static void shade(unsigned tint) {
#ifdef FIXED
  for (long y = 0; y < kHeight; ++y) REPEAT(kWidth) pixels[y][i] = i * y + tint;
#else
  for (long x = 0; x < kWidth; ++x) REPEAT(kHeight) pixels[i][x] = x * i + tint;
#endif
}

int main(void) { REPEAT(6) shade(i); }
