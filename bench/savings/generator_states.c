// Each thread's random state is loaded and stored for every number.
#include "twin.h"

LINE struct { APART volatile uint64_t value; } slots[2];

OUT_OF_LINE static uint64_t next(volatile uint64_t* state) { return *state = churn(*state, 2); }

static void work(long id) { REPEAT(20000000) churn(next(&slots[id].value), 4); }

int main(void) { run_both(); }
