// finding: random-access
// Probes of a large table, with a branch on what each finds. The fix prefetches.
#include "walk.h"

enum { kSlots = 1 << 24, kAhead = 12 };

static inline unsigned long slot_of(unsigned long key) {
  key *= 0x9e3779b97f4a7c15;
  return (key ^ key >> 32) * 0xd6e8feb86659fd93 >> 40;
}

OUT_OF_LINE static long count_hits(const unsigned* tags, long keys) {
  long hits = 0;
  REPEAT(keys) {
#ifdef FIXED
    __builtin_prefetch(&tags[slot_of(i + kAhead)]);
#endif
    for (unsigned tag = tags[slot_of(i)]; tag & 1; tag >>= 1) hits = keep(hits + 1);
  }
  return hits;
}

int main(void) {
  unsigned* tags = malloc(kSlots * sizeof *tags);
  REPEAT(kSlots) tags[i] = i * 2654435761u >> 13;
  keep(count_hits(tags, 8000000));
}
