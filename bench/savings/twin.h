// What the programs share. Each does a fixed amount of work on two threads, and with -DPADDED does
// the same work with the threads' data on different lines.
#pragma once

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

#define LINE _Alignas(128)
#ifdef PADDED
#define APART LINE
#else
#define APART
#endif
#define OUT_OF_LINE __attribute__((noinline))
#define REPEAT(count) for (long i = 0; i < (count); ++i)

// Work in registers, of about five cycles a step.
static inline uint64_t churn(uint64_t value, int steps) {
  for (int step = 0; step < steps; ++step) {
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9 + 1;
    __asm__ volatile("" : "+r"(value));
  }
  return value;
}

static void work(long id);

// A scheduler may keep a short run on one CPU, where there would be nothing to measure.
static void take_own_cpu(long nth) {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus) && nth-- != 0) CPU_CLR(cpu, &cpus);
  }
  sched_setaffinity(0, sizeof cpus, &cpus);
}

static void* start(void* id) {
  take_own_cpu((long)id);
  // The benchmark asks for as many as make a run long enough on the machine at hand.
  const char* repeats = getenv("REPEATS");
  for (int left = repeats != NULL ? atoi(repeats) : 1; left > 0; --left) work((long)id);
  return NULL;
}

static inline void run_both(void) {
  pthread_t threads[2];
  for (long id = 0; id < 2; ++id) pthread_create(&threads[id], NULL, start, (void*)id);
  for (long id = 0; id < 2; ++id) pthread_join(threads[id], NULL);
}
