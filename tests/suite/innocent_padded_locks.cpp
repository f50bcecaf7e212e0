// verdict: none

#include <mutex>

#include "suite.h"

struct alignas(64) Shard {
  std::mutex lock;
  long entries = 0;
};
Shard shards[2];

int main() {
  run_both([](int id) {
    FOR_A_WHILE {
      const std::scoped_lock hold(shards[id].lock);
      ++shards[id].entries;
    }
  });
}
