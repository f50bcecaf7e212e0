// verdict: false-sharing
// names: progress Progress left right

#include "suite.h"

struct Progress {
  volatile long left;
  volatile long right;
};
alignas(64) Progress progress;

[[gnu::always_inline]] inline void busy_work() {
  volatile long own[29];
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
