// finding: split-access
// Vectors of 32 bytes, in a buffer that starts where malloc's may.
#include "walk.h"

#ifdef FIXED
enum { kOffset = 0 };
#else
enum { kOffset = 16 };
#endif
typedef float Lanes __attribute__((vector_size(32), aligned(16)));
enum { kCount = 256 };
_Alignas(64) char bus[kCount * sizeof(Lanes) + 64];

__attribute__((target("avx"))) OUT_OF_LINE static void fade(Lanes* samples) {
#pragma GCC unroll 4
  REPEAT(kCount) samples[i] *= 0.5f;
}

int main(void) { REPEAT(1500000) fade((Lanes*)keep((long)bus + kOffset)); }
