// Nothing but a locked increment.
#include "twin.h"

LINE struct { APART atomic_long n; } counters[2];

static void work(long id) { REPEAT(8000000)++ counters[id].n; }

int main(void) { run_both(); }
