// finding: split-access
// Vectors of 32 bytes, in buffers that start where malloc's may.
#include "walk.h"

#ifdef FIXED
enum { kOffset = 0 };
#else
enum { kOffset = 16 };
#endif
typedef float Lanes __attribute__((vector_size(32), aligned(16)));
enum { kCount = 256 };
_Alignas(64) char bus[kCount * sizeof(Lanes) + 192], track[sizeof bus];

__attribute__((target("avx"))) OUT_OF_LINE static void blend(Lanes* restrict to,
                                                             const Lanes* from) {
#pragma GCC unroll 4
  REPEAT(kCount) to[i] = to[i] * 0.5f + from[i];
}

int main(void) {
  REPEAT(1500000) blend((Lanes*)keep((long)bus + kOffset), (Lanes*)keep((long)track + kOffset));
}
