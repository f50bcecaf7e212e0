// verdict: false-sharing
// names: progress Progress left right

#include "suite.h"

struct Progress {
  volatile long left;
  volatile long right;
};
alignas(64) Progress progress;

// Unoptimised, each element takes seven accesses.
#ifdef __OPTIMIZE__
constexpr int kElements = 29;
#else
constexpr int kElements = 4;
#endif

[[gnu::always_inline]] inline void busy_work() {
  volatile long own[kElements];
  for (auto& value : own) value = 1;
}

int main() {
  run_pair(
      [] {
        FOR_A_WHILE {
          busy_work();
          progress.left = progress.left + 1;
        }
      },
      [] {
        FOR_A_WHILE {
          busy_work();
          progress.right = progress.right + 1;
        }
      });
}
