// What the programs share. Each starts with the finding that it should draw, and with -DFIXED does
// the same work as that finding advises.
#pragma once

#include <stdlib.h>
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline))
#define REPEAT(count) for (long i = 0; i < (count); ++i)

// Hides a value, and all of memory, from the optimiser.
static inline long keep(long value) {
  __asm__ volatile("" : "+r"(value) : : "memory");
  return value;
}

static inline void* filled(size_t size) { return memset(malloc(size), 0x3f, size); }

// Where the nth node lies among `count`, a power of two: scattered, or once fixed, in order.
static inline long place(unsigned long nth, unsigned long count) {
#ifndef FIXED
  nth = nth * 0x9e3779b1 % count;
  nth = (nth ^ nth >> 11) * 0x85ebca6b;
#endif
  return (long)(nth % count);
}
