// Stores that nothing waits for.
#include "twin.h"

LINE struct { APART volatile uint64_t value; } slots[2];

static void work(long id) {
  uint64_t x = id;
  REPEAT(40000000) slots[id].value = x = churn(x, 3);
}

int main(void) { run_both(); }
