// verdict: none
// record: --heap

#include <cstdlib>

#include "suite.h"

// The allocator hands the same block to one short-lived thread after another.
int main() {
  for (int job = 0; job < 100; ++job) {
    std::thread([job] {
      pin(job % 2);
      auto* block = static_cast<long*>(calloc(4, sizeof(long)));
      FOR_SECONDS(0.004) {
        ++block[job % 2];
        asm volatile("" : : "r"(block) : "memory");
      }
      free(block);
    }).join();
  }
}
