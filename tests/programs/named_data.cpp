// Globals and allocations of many shapes.

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#define KEEP __attribute__((noinline))

struct Stats {
  std::atomic<long> hits, misses;
};
struct Base {
  long generation;
};
struct Worker : Base {
  Stats stats;
};
typedef struct {
  unsigned low : 8, high : 8;
  union {
    char padding[16];
    long value;
  } either;
  struct {
    int inner;
  };
} Flags;

namespace app {
struct Pool {
  std::mutex lock;
  pthread_mutex_t old_lock;
  Worker workers[4];
  std::array<int, 4> counts;
  short grid[2][3];
  std::string name;
  static Stats totals;
};
Stats Pool::totals;
Pool pool;
}  // namespace app

Flags flags;
Stats spread[4096];  // reaches past the page that the file backs
void* volatile sink;

KEEP Stats& counters() {
  static Stats calls;
  return calls;
}

KEEP void increment(Stats* stats) { ++stats->misses; }
KEEP void reset(long* value) { *value = 0; }
KEEP void restart(app::Pool* pool) {
  reset(&pool->workers[2].generation);
  sink = nullptr;
}

KEEP void* checked_malloc(size_t size) {
  void* block = std::malloc(size);
  if (block == nullptr) std::abort();
  return block;
}
KEEP void with_new() {
  Worker* worker = new Worker;  // site
  worker->generation = 1;
  sink = worker;
}
KEEP void with_calloc() {
  auto* all = static_cast<Stats*>(std::calloc(4, sizeof(Stats)));  // site
  increment(all);
  sink = all;
}
KEEP void with_wrapper() {
  auto* stats = static_cast<Stats*>(checked_malloc(sizeof(Stats)));
  increment(stats);
  sink = stats;
}
KEEP void with_vector() {
  std::vector<Worker> workers(4);  // site
  sink = workers.data();
}
KEEP void with_make_unique() {
  sink = std::make_unique<Worker>().release();  // site
}
KEEP void with_make_shared() {
  sink = std::make_shared<Worker>().get();  // site
}

int main() {
  with_new();
  with_calloc();
  with_wrapper();
  with_vector();
  with_make_unique();
  with_make_shared();
}
