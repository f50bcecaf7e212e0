// finding: split-access
// Stamps written into a buffer at an offset that straddles.
#include "walk.h"

#ifdef FIXED
enum { kStampAt = 56 };
#else
enum { kStampAt = 60 };
#endif
_Alignas(64) char frames[64][128];

OUT_OF_LINE static void stamp(long now) {
#pragma GCC unroll 8
  REPEAT(64) memcpy(&frames[i][kStampAt], &now, sizeof now);
}

int main(void) { REPEAT(5000000) stamp(i); }
