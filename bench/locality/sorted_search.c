// finding: random-access
// Binary searches, which the fix runs sixteen at a time.
#include "walk.h"

enum { kCount = 1 << 23 };
#ifdef FIXED
enum { kBatch = 16 };
#else
enum { kBatch = 1 };
#endif

OUT_OF_LINE static long search(const long* keys, long first) {
  long low[kBatch] = {0}, sum = 0;
  for (long half = keep(kCount) / 2; half > 0; half /= 2) {
    REPEAT(kBatch) {
      const long wanted = (first + i) * 2654435761 % kCount;
      if (keys[low[i] + half] <= wanted) low[i] += half;
#ifdef FIXED
      __builtin_prefetch(&keys[low[i] + half / 2]);
#endif
    }
  }
  REPEAT(kBatch) sum += low[i];
  return sum;
}

int main(void) {
  long* keys = malloc(kCount * sizeof *keys);
  REPEAT(kCount) keys[i] = i;
  REPEAT(400000 / kBatch) keep(search(keys, i * kBatch));
}
