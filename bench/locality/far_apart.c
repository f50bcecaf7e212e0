// finding: sparse-struct
// Three members on three lines.
#include "walk.h"

#ifdef FIXED
struct Order {
  long price, quantity, discount;
};
#else
struct Order {
  long price;
  char customer[120];
  long quantity;
  char address[240];
  long discount;
};
#endif
enum { kCount = 300000 };

OUT_OF_LINE static long total(const struct Order* orders) {
  long sum = 0;
  REPEAT(kCount) sum += orders[i].price * orders[i].quantity - orders[i].discount;
  return sum;
}

int main(void) {
  struct Order* orders = filled(kCount * sizeof *orders);
  REPEAT(80) keep(total(orders));
}
