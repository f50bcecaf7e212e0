// finding: sparse-struct
// A linear search that compares only the keys.
#include "walk.h"

struct Entry {
  int key;
#ifndef FIXED
  char value[124];
#endif
};
enum { kCount = 500000 };

OUT_OF_LINE static long find(const struct Entry* entries, int key) {
  REPEAT(kCount) {
    if (entries[i].key == key) return i;
  }
  return -1;
}

int main(void) {
  struct Entry* entries = filled(kCount * sizeof *entries);
  REPEAT(100) keep(find(entries, i));
}
