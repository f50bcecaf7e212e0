// finding: pointer-chasing
// A list whose nodes lie in no order.
#include "walk.h"

struct Node {
  long value;
  struct Node* next;
};
enum { kCount = 1 << 20 };

OUT_OF_LINE static long sum(const struct Node* node) {
  long total = 0;
  for (; node != NULL; node = node->next) total += node->value;
  return total;
}

int main(void) {
  struct Node* nodes = filled(kCount * sizeof *nodes);
  REPEAT(kCount)
  nodes[place(i, kCount)].next = i + 1 < kCount ? &nodes[place(i + 1, kCount)] : NULL;
  REPEAT(3) keep(sum(nodes));
}
