// finding: sparse-struct
// Two members of a large struct.
#include "walk.h"

struct Particle {
#ifndef FIXED
  double rest[28];
#endif
  double x, vx;
};
enum { kCount = 400000 };

OUT_OF_LINE static void step(struct Particle* particles) {
  REPEAT(kCount) particles[i].x += particles[i].vx;
}

int main(void) {
  struct Particle* particles = filled(kCount * sizeof *particles);
  REPEAT(80) step(particles);
}
