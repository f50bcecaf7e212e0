// verdict: false-sharing
// names: lanes Lane sum

#include "suite.h"

using Vector = double __attribute__((vector_size(32)));
struct Lane {
  Vector sum;
};
alignas(64) Lane lanes[2];

[[gnu::target_clones("avx", "default")]] void accumulate(Lane* lane) {
  const Vector step = {1, 2, 3, 4};
  FOR_A_WHILE {
    lane->sum += step;
    BARRIER();
  }
}

int main() {
  run_both([](int id) { accumulate(&lanes[id]); });
}
