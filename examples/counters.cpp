// Two threads that never touch each other's counter, and still slow each other down.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

struct Stats {
  std::atomic<long> hits;
  std::atomic<long> misses;
};

Stats stats;
constexpr long kEvents = 100'000'000;

void count_hits() {
  for (long i = 0; i < kEvents; ++i) ++stats.hits;
}

void count_misses() {
  for (long i = 0; i < kEvents; ++i) ++stats.misses;
}

int main() {
  const auto start = std::chrono::steady_clock::now();
  std::thread hits(count_hits);
  std::thread misses(count_misses);
  hits.join();
  misses.join();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::printf("counted %ld events in %.2f s\n", stats.hits + stats.misses, took.count());
}
