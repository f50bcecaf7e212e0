// finding: padded-struct
// Records that are half holes.
#include "walk.h"

struct Reading {
#ifdef FIXED
  long time, value, limit;
  char sensor, unit, state;
#else
  char sensor;
  long time;
  char unit;
  long value;
  char state;
  long limit;
#endif
};
enum { kCount = 1 << 20 };

OUT_OF_LINE static void clamp(struct Reading* readings, long now) {
  REPEAT(kCount) {
    readings[i].state = readings[i].value > readings[i].limit;
    readings[i].time = now;
  }
}

int main(void) {
  struct Reading* readings = filled(kCount * sizeof *readings);
  REPEAT(100) clamp(readings, i);
}
