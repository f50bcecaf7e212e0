// verdict: none

#include "suite.h"

alignas(64) std::atomic<long> counts[2];

int main() {
  for (int id = 0; id < 2; ++id) {
    std::thread([id] {
      pin(id);
      FOR_SECONDS(kRunSeconds / 2)++ counts[id];
    }).join();
  }
}
