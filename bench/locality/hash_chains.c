// finding: pointer-chasing
// Long buckets, whose entries the fix stores in a row.
#include "walk.h"

struct Item {
  struct Item* chain;
  long key;
};
enum { kCount = 1 << 21, kBucket = 256 };

OUT_OF_LINE static const struct Item* find(const struct Item* item, long key) {
  while (item != NULL && item->key != key) item = item->chain;
  return item;
}

int main(void) {
  struct Item* items = filled(kCount * sizeof *items);
  REPEAT(kCount)
  items[place(i, kCount)].chain = (i + 1) % kBucket ? &items[place(i + 1, kCount)] : NULL;
  REPEAT(8000) keep(find(&items[place(i * 7919 * kBucket, kCount)], -1) != NULL);
}
