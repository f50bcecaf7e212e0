// finding: scattered-objects
// An array of pointers, whose objects the fix allocates in order.
#include "walk.h"

struct Item {
  long count, price, id, owner;
};
enum { kCount = 1 << 21 };

OUT_OF_LINE static void restock(struct Item* const* shelf) {
  REPEAT(kCount) shelf[i]->count += shelf[i]->price;
}

int main(void) {
  struct Item *pool = filled(kCount * sizeof *pool), **shelf = malloc(kCount * sizeof *shelf);
  REPEAT(kCount) shelf[i] = &pool[place(i, kCount)];
  REPEAT(12) restock(shelf);
}
