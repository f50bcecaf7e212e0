// An unlocked increment, which the store buffer mostly hides.
#include "twin.h"

LINE struct { APART volatile uint64_t value; } slots[2];

static void work(long id) { REPEAT(100000000) slots[id].value += i; }

int main(void) { run_both(); }
