// C's own shapes, in a shared library. It is compiled, never run.

#include <pthread.h>

typedef struct {
  _Atomic long produced;
  pthread_mutex_t lock;
  long consumed;
} queue_t;

queue_t* exported;
queue_t queues[4];

// clang splits this into one variable for each member.
static struct tally { long seen, kept; } tally;

void through_a_global(void) { exported->consumed = 1; }
void by_index(int i) { queues[i].produced++; }
long count(long kept) { return ++tally.seen + (tally.kept += kept); }

static void* worker(void* argument) {
  queue_t* queue = argument;
  queue->consumed = 2;
  return 0;
}

int start(pthread_t* thread) { return pthread_create(thread, 0, worker, exported); }
