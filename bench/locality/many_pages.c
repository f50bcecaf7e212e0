// finding: tlb
// Lines that fit the cache, each on a page of its own.
#include <sys/mman.h>

#include "walk.h"

enum { kPages = 1 << 14, kPage = 4096, kHugePage = 2 << 20 };

OUT_OF_LINE static long tally(const long* pages, long draws) {
  long sum = 0;
  unsigned long state = 1;
  REPEAT(draws) {
    state = state * 6364136223846793005 + 1442695040888963407;
    const unsigned long page = state >> 50;
    sum += pages[page * kPage / 8 + (page ^ page >> 6) % 64 * 8];
  }
  return sum;
}

int main(void) {
  char* pages = aligned_alloc(kHugePage, (long)kPages * kPage);
#ifdef FIXED
  madvise(pages, (long)kPages * kPage, MADV_HUGEPAGE);
#else
  madvise(pages, (long)kPages * kPage, MADV_NOHUGEPAGE);
#endif
  REPEAT(kPages) pages[i * kPage] = 1;
  keep(tally((const long*)pages, 30000000));
}
