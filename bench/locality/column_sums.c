// finding: strided
// A matrix summed by columns, with a row length known only at run time.
#include "walk.h"

OUT_OF_LINE static void add_columns(const double* matrix, double* sums, long size) {
  for (long outer = 0; outer < size; ++outer) {
#ifdef FIXED
    REPEAT(size) sums[i] += matrix[outer * size + i];
#else
    REPEAT(size) sums[outer] += matrix[i * size + outer];
#endif
  }
}

int main(void) {
  const long size = keep(2500);
  double *matrix = filled(size * size * 8), *sums = filled(size * 8);
  REPEAT(6) add_columns(matrix, sums, size);
}
