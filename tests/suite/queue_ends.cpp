// verdict: false-sharing
// names: queue Queue head tail

#include "suite.h"

// Each side looks at the other's index only once in a long while.
struct Queue {
  std::atomic<long> head;
  std::atomic<long> tail;
};
alignas(64) Queue queue;

int main() {
  run_pair(
      [] {
        FOR_A_WHILE {
          queue.tail.store(queue.tail.load(std::memory_order_relaxed) + 1);
          if (i == 0) queue.head.load();
        }
      },
      [] {
        FOR_A_WHILE {
          queue.head.store(queue.head.load(std::memory_order_relaxed) + 1);
          if (i == 0) queue.tail.load();
        }
      });
}
