// finding: split-access
// A packed struct puts its hot member across two lines.
#include "walk.h"

struct
#ifndef FIXED
    __attribute__((packed))
#endif
    Meter {
  char label[61];
  int reading;
  char unit[63];
};
_Alignas(64) struct Meter meters[32];

OUT_OF_LINE static void tick(int amount) {
#pragma GCC unroll 8
  REPEAT(32) meters[i].reading += amount;
}

int main(void) { REPEAT(8000000) tick(i); }
